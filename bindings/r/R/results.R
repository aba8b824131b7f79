COLUMN_MODES <- c(text = "character", number = "double", integer = "integer", boolean = "logical")

create_data_frame <- function(columns) {
  vectors <- lapply(columns, function(column) {
    values <- column$values
    values[lengths(values) == 0] <- NA
    as.vector(unlist(values), COLUMN_MODES[[column$type]])
  })
  list2DF(stats::setNames(vectors, vapply(columns, function(column) column$name, "")))
}

create_result <- function(response) {
  data <- jsonlite::parse_json(response$json, simplifyVector = TRUE, simplifyDataFrame = FALSE)
  fields <- list(
    status = c(data[["status"]], "complete")[1],
    nodes = if (is.null(data[["nodes"]])) data$learned$nodes else data[["nodes"]],
    count = if (!is.null(data[["count"]])) as.numeric(data[["count"]]),
    summary = response$summary,
    notes = as.character(response$notes),
    figure = if (!is.null(response$figure)) structure(list(svg = response$figure), class = "mesochronal_figure"),
    data = data
  )
  structure(
    c(lapply(response$tables, create_data_frame), Filter(Negate(is.null), fields)),
    source = list(json = response$json, model = response$model),
    class = "mesochronal_result"
  )
}

as_igraph <- function(result, graph = 1) {
  if (!inherits(result, "mesochronal_result") || is.null(result[["edges"]])) {
    stop_with("input_error", "result must be a mesochronal_result with edges.")
  }
  edges <- result$edges
  is_list <- "graph" %in% names(edges)
  graph_count <- if (is_list) result$count else 1
  if (!isTRUE(graph %in% seq_len(graph_count))) {
    stop_with("input_error", sprintf("There is no graph %s: the result has %d.", toString(graph), graph_count))
  }
  if (is_list) {
    edges <- edges[edges$graph == graph, names(edges) != "graph"]
  }
  igraph::graph_from_data_frame(edges, vertices = data.frame(name = result$nodes))
}

save_figure <- function(figure, path) {
  if (inherits(figure, "mesochronal_result")) {
    figure <- figure[["figure"]]
  }
  if (!inherits(figure, "mesochronal_figure")) {
    stop_with("input_error", "figure must be a mesochronal_figure, or a result that has one.")
  }
  if (!grepl("\\.svg$", path, ignore.case = TRUE)) {
    stop_with("input_error", sprintf('path must end in .svg; received "%s".', path))
  }
  write_text(figure$svg, path)
  invisible(path)
}

describe_result <- function(result) {
  table_names <- names(Filter(is.data.frame, unclass(result)))
  paste0(result$summary, if (length(table_names) > 0) paste("\n\nData frames:", toString(table_names)))
}

print.mesochronal_result <- function(x, ...) {
  writeLines(describe_result(x))
  invisible(x)
}

print.mesochronal_figure <- function(x, ...) {
  if (interactive()) {
    path <- tempfile(fileext = ".html")
    write_text(format_figure_html(x), path)
    getOption("viewer", utils::browseURL)(path)
  } else {
    writeLines(format_figure_text(x))
  }
  invisible(x)
}

format_figure_text <- function(obj, ...) {
  "<SVG figure: write it with save_figure()>"
}

# As an image, the figure's styles and ids cannot collide with those of the notebook.
format_figure_html <- function(obj, ...) {
  source <- gsub("\n", "", jsonlite::base64_enc(charToRaw(obj$svg)), fixed = TRUE)
  paste0('<img alt="The graph" style="max-width: 100%" src="data:image/svg+xml;base64,', source, '">')
}

format_result_html <- function(obj, ...) {
  text <- gsub("<", "&lt;", gsub("&", "&amp;", describe_result(obj), fixed = TRUE), fixed = TRUE)
  image <- if (!is.null(obj[["figure"]])) format_figure_html(obj$figure)
  paste0(image, '<pre style="white-space: pre-wrap">', text, "</pre>")
}

knit_figure <- function(x, ...) {
  structure(format_figure_html(x), class = "knit_asis")
}
