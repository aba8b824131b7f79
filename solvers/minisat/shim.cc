// MiniSat's interface to JavaScript. One wasm instance holds one solver at a time. Literals are as in DIMACS.
#include <stdint.h>
#include <stdlib.h>

#include "minisat/core/Solver.h"

using namespace Minisat;

#define EXPORT(name) extern "C" __attribute__((export_name(#name)))

// WASI has no exceptions. MiniSat throws only when memory runs out, and JavaScript reports the trap as that.
extern "C" void* __cxa_allocate_exception(size_t) { __builtin_trap(); }
extern "C" void __cxa_throw(void*, void*, void (*)(void*)) { __builtin_trap(); }

static Lit toLiteral(int32_t dimacs) { return mkLit(abs(dimacs) - 1, dimacs < 0); }

// The Luby sequence 1 1 2 1 1 2 4 ..., by Knuth's reluctant doubling.
struct Luby {
  int phase = 1, value = 1;
  void next() {
    if ((phase & -phase) == value) phase++, value = 1;
    else value *= 2;
  }
};

class ResumableSolver : public Solver {
  Luby restarts;
  bool isPaused = false;

 public:
  void setPolarity(Lit literal) { polarity[var(literal)] = sign(literal); }

  // Unlike solveLimited, this keeps the schedules of restarts and of learned clauses across a pause.
  lbool resumeSearch(const int32_t* literals, int count, int conflictLimit) {
    conflict.clear();
    if (!ok) return l_False;
    assumptions.clear();
    for (int i = 0; i < count; i++) assumptions.push(toLiteral(literals[i]));
    if (!isPaused) {
      restarts = Luby();
      max_learnts = nClauses() * learntsize_factor + 1000;
      learntsize_adjust_cnt = learntsize_adjust_confl = learntsize_adjust_start_confl;
    }
    setConfBudget(conflictLimit);
    lbool status = l_Undef;
    for (; status == l_Undef && withinBudget(); restarts.next()) status = search(restarts.value * restart_first);
    if (status == l_True) assigns.copyTo(model);
    if (status == l_False && conflict.size() == 0) ok = false;
    isPaused = status == l_Undef;
    cancelUntil(0);
    return status;
  }
};

static ResumableSolver* solver;
static vec<int32_t> buffer;
static vec<Lit> clause;

// Constructed here, since MiniSat's defaults are statics that must be initialized first.
EXPORT(create) void create() {
  delete solver;
  solver = new ResumableSolver();
}

// Returns a buffer for `count` literals, which addClauses and solve read, and core writes.
EXPORT(reserve) int32_t* reserve(int count) {
  buffer.growTo(count + 1);
  return &buffer[0];
}

EXPORT(addClauses) void addClauses(int count, int variableCount) {
  while (solver->nVars() < variableCount) solver->newVar();
  for (int i = 0; i < count; i++) {
    if (buffer[i] != 0) {
      clause.push(toLiteral(buffer[i]));
    } else {
      solver->addClause_(clause);
      clause.clear();
    }
  }
}

// 0 is satisfiable, 1 unsatisfiable, 2 conflictLimit reached.
EXPORT(solve) int solve(int count, int conflictLimit) {
  lbool status = solver->resumeSearch(&buffer[0], count, conflictLimit);
  return status == l_True ? 0 : status == l_False ? 1 : 2;
}

EXPORT(value) int value(int variable) { return solver->model[variable - 1] == l_True; }

// The core is a subset of the assumptions, so it fits.
EXPORT(core) int core() {
  for (int i = 0; i < solver->conflict.size(); i++) {
    Lit negated = solver->conflict[i];
    buffer[i] = sign(negated) ? var(negated) + 1 : -var(negated) - 1;
  }
  return solver->conflict.size();
}

EXPORT(setPhase) void setPhase(int32_t literal) { solver->setPolarity(toLiteral(literal)); }

EXPORT(conflicts) double conflicts() { return solver->conflicts; }
