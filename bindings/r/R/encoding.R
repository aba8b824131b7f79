# Encodes arguments as the values of src/bridge/command-line.ts.

SECONDS_PER_DAY <- 86400

is_all_midnight <- function(times) {
  local_times <- as.POSIXlt(times)
  all(local_times$hour + local_times$min + local_times$sec == 0, na.rm = TRUE)
}

# Returns the column's kind, its values as doubles, and any labels.
encode_column <- function(column) {
  if (inherits(column, c("yearmon", "yearqtr"))) {
    column <- convert_years(as.numeric(column))
  }
  if (inherits(column, "POSIXt")) {
    # Local midnights are calendar dates, which UTC would shift into the previous day or month.
    # The first rows usually settle it, without converting the whole column.
    if (!is_all_midnight(utils::head(column, 100)) || !is_all_midnight(column)) {
      return(list(kind = "instant", values = as.numeric(as.POSIXct(column))))
    }
    column <- as.Date(as.POSIXlt(column))
  }
  if (inherits(column, "Date")) {
    return(list(kind = "time", values = as.numeric(column) * SECONDS_PER_DAY))
  }
  if (inherits(column, "difftime")) {
    return(list(kind = "duration", values = as.numeric(column, units = "secs")))
  }
  # The doubles of an integer64 are its bit patterns.
  if ((is.numeric(column) || is.logical(column)) && !inherits(column, "integer64")) {
    return(list(kind = "number", values = as.numeric(column)))
  }
  texts <- enc2utf8(as.character(column))
  labels <- unique(texts[!is.na(texts)])
  list(kind = "text", values = match(texts, labels) - 1, labels = I(labels))
}

# Converts fractional years to the first days of their months.
convert_years <- function(years) {
  months <- round(12 * years)
  as.Date(ISOdate(months %/% 12, months %% 12 + 1, 1))
}

# Returns the times of a ts, zoo or xts object, or else any row names, or NULL.
get_index <- function(table) {
  if (inherits(table, "zoo")) {
    return(stats::time(table))
  }
  if (stats::is.ts(table)) {
    times <- as.numeric(stats::time(table))
    has_months <- stats::frequency(table) %in% c(4, 12) && times[1] >= 1000
    return(if (has_months) convert_years(times) else times)
  }
  if (is.data.frame(table)) attr(table, "row.names") else rownames(table)
}

list_columns <- function(table) {
  if (!is.data.frame(table)) {
    values <- matrix(unclass(table), NROW(table))
    return(stats::setNames(lapply(seq_len(ncol(values)), function(index) values[, index]), colnames(table)))
  }
  is_nested <- vapply(table, function(column) NCOL(column) > 1 || is.data.frame(column), logical(1))
  if (any(is_nested)) {
    stop_with("input_error", sprintf('The column "%s" contains several columns.', names(table)[is_nested][1]))
  }
  as.list(table)
}

encode_frame <- function(table, directory) {
  path <- tempfile(tmpdir = directory)
  connection <- file(path, "wb")
  on.exit(close(connection))
  write_column <- function(column, name, is_index = FALSE) {
    encoded <- encode_column(column)
    writeBin(as.double(encoded$values), connection)
    c(encoded[names(encoded) != "values"], list(name = name, isIndex = is_index))
  }
  index <- get_index(table)
  index_name <- if (inherits(table, c("ts", "zoo")) && !"time" %in% colnames(table)) "time"
  columns <- list_columns(table)
  descriptions <- c(
    if (!is.null(index)) list(write_column(index, index_name, is_index = TRUE)),
    lapply(seq_along(columns), function(position) write_column(columns[[position]], names(columns)[position]))
  )
  list("$frame" = list(path = path, columns = descriptions))
}

# The command reads GraphML with its node names, and the edge attributes `type` and `lag`.
format_graphml <- function(graph, directory) {
  path <- tempfile(tmpdir = directory)
  if (!igraph::is_named(graph)) {
    graph <- igraph::set_vertex_attr(graph, "name", value = as.character(seq_len(igraph::vcount(graph))))
  }
  for (name in setdiff(igraph::edge_attr_names(graph), c("type", "lag"))) {
    graph <- igraph::delete_edge_attr(graph, name)
  }
  igraph::write_graph(graph, path, format = "graphml")
  read_text(path)
}

# Returns `value` in a form that jsonlite writes. The values of tables are written to files in `directory`.
encode_value <- function(value, directory) {
  if (inherits(value, "mesochronal_result")) {
    return(list("$result" = attr(value, "source")))
  }
  if (inherits(value, "igraph")) {
    return(list("$text" = format_graphml(value, directory)))
  }
  if (is.matrix(value) && is.character(value)) {
    return(unname(value))
  }
  if (is.data.frame(value) || is.matrix(value) || inherits(value, c("ts", "zoo"))) {
    return(encode_frame(value, directory))
  }
  if (inherits(value, "POSIXt")) {
    return(lapply(format(value, "%Y-%m-%dT%H:%M:%S%z"), function(time) list("$time" = time)))
  }
  if (is.list(value) || !is.null(names(value))) {
    return(lapply(value, encode_value, directory))
  }
  if (!is.null(value) && !is.atomic(value)) {
    stop_with("input_error", sprintf("A value of class %s cannot be passed to the command.", class(value)[1]))
  }
  if (is.character(value)) sub("^~(?=/)", path.expand("~"), value, perl = TRUE) else value
}
