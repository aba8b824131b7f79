// MiniSat's headers name these for its file parser, which is not linked.
typedef void* gzFile;
int gzread(gzFile, void*, unsigned);
