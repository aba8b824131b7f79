library(mesochronal)

catch_condition <- function(expression) tryCatch(expression, error = identity, interrupt = identity)

expect_error <- function(expression, class, pattern) {
  condition <- catch_condition(expression)
  stopifnot(inherits(condition, class), inherits(condition, "mesochronal_error"), grepl(pattern, condition$message))
}

# Compares `result` with that of the project's own build of the command, which the variable MSL_PATH names.
expect_command_result <- function(result, frame) {
  if (!nzchar(Sys.getenv("MSL_PATH"))) {
    return(message("MSL_PATH is not set: the comparison with the command is skipped."))
  }
  path <- tempfile()
  write.csv(frame, path, row.names = FALSE, fileEncoding = "UTF-8")
  json <- processx::run("node", c(Sys.getenv("MSL_PATH"), "learn", path, "--model=plain", "--rate=1", "--json"))$stdout
  stopifnot(identical(result$data, jsonlite::parse_json(json, simplifyVector = TRUE, simplifyDataFrame = FALSE)))
}

# An autoregression in which the first variable drives the second. The values are exact in decimal text.
set.seed(1)
values <- matrix(rnorm(400), ncol = 2)
for (row in 2:200) {
  values[row, ] <- values[row, ] + values[row - 1, ] %*% rbind(c(0.5, 0.6), c(0, 0.5))
}
values <- round(64 * values) / 64
colnames(values) <- c("a b", "reaction.time")

# A dated frame with gaps.
dates <- seq(as.POSIXct("2000-01-01", tz = "Europe/Berlin"), by = "month", length.out = 200)
frame <- data.frame(date = dates, values, check.names = FALSE)[-c(20, 21, 90), ]
frame[c(5, 50), 2] <- NA
result <- learn_graph(frame, model = "plain", rate = 1)
expect_command_result(result, frame)
stopifnot(
  grepl("steps of 1 month", result$notes[1]),
  identical(result$edges$source, colnames(values)[c(1, 1, 2)]),
  identical(result$edges$target, colnames(values)[c(1, 2, 2)]),
  identical(result$edges$probability[2], result$data$probabilities[1, 2]),
  any(grepl("<svg", readLines(save_figure(result, tempfile(fileext = ".svg")), warn = FALSE)))
)

# The result is a model, and a ts has its times.
monthly <- ts(values, start = 2000, frequency = 12)
forecast <- forecast_series(result, monthly, horizon = 20, set = c("a b" = 5))
stopifnot(grepl("steps of 1 month", forecast$notes[1]), abs(forecast$forecasts$mean[40] - 5 * 0.6 / (1 - 0.5)) < 1.5)

# A panel.
panel <- data.frame(subject = factor(rep(c("p", "q"), each = 100)), day = 1:100, values, check.names = FALSE)
result <- learn_graph(panel, model = "plain", rate = 1)
expect_command_result(result, panel)
stopifnot(result$data$fit$recordings == 2)

# Graphs go in and come out.
pairs <- rbind(c("A", "A"), c("\u00e9 \"B\"", "\u00e9 \"B\""))
result <- solve_graph(pairs)
stopifnot(result$count == 2, identical(result$edges$graph, c(1L, 1L, 2L, 2L)), identical(result$nodes, pairs[, 1]))
if (requireNamespace("igraph", quietly = TRUE)) {
  stopifnot(identical(igraph::as_edgelist(as_igraph(result, 2)), cbind(pairs[, 1], rev(pairs[, 1]))))
  edges <- summarize_edges(as_igraph(result), forbid = pairs[1, , drop = FALSE])$edges
  stopifnot(identical(edges$source, pairs[, 1]), identical(edges$presence, c("always", "always")))
}

expect_error(count_graphs("A -> A", forbid = "A -> Z"), "mesochronal_input_error", 'Unknown node "Z"')
expect_error(count_graphs("A -> A", rat = 2), "mesochronal_input_error", 'no option "rat"')

# Every graph on 8 nodes matches, so only the interrupt ends this search. Windows cannot send SIGINT.
if (.Platform$OS.type == "unix") {
  unconstrained <- paste(outer(LETTERS[1:8], LETTERS[1:8], sprintf, fmt = "%s -> %s ?"), collapse = "\n")
  interrupt_run <- function(event) {
    if (isTRUE(event$found > 0)) {
      tools::pskill(Sys.getpid(), tools::SIGINT)
      Sys.sleep(10)
    }
  }
  condition <- catch_condition(
    solve_graph(unconstrained, ignore_bidirected = TRUE, limit = 0, timeout = 60, progress = interrupt_run)
  )
  stopifnot(inherits(condition, "mesochronal_interrupt"), condition$result$status == "interrupted")
}
stopifnot(length(list.files(tempdir(), "^mesochronal-")) == 0)

Sys.setenv(MESOCHRONAL_NODE = tempfile())
expect_error(count_graphs("A -> A"), "mesochronal_node_error", "needs Node.js 26 or later, but .* was not found")
