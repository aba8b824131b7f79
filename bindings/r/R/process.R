# Runs the bridge. src/bridge/main.ts describes the protocol.

PROGRESS_DELAY_SECONDS <- 0.5
PROGRESS_WIDTH <- 72
# After an interrupt, the bridge has this long to write the partial result.
STOP_TIMEOUT_MS <- 10000

stop_with <- function(type, message) {
  stop(errorCondition(message, class = unique(paste0("mesochronal_", c(type, "error")))))
}

reject_unknown_options <- function(...) {
  if (...length() > 0) {
    name <- c(...names(), "")[1]
    is_named <- !is.na(name) && nzchar(name)
    stop_with("input_error", if (is_named) sprintf('There is no option "%s".', name) else "Options must be named.")
  }
}

read_text <- function(path) {
  text <- rawToChar(readBin(path, "raw", file.size(path)))
  Encoding(text) <- "UTF-8"
  text
}

write_text <- function(text, path) {
  writeBin(charToRaw(enc2utf8(text)), path)
}

find_node <- function() {
  command <- Sys.getenv("MESOCHRONAL_NODE")
  if (!nzchar(command)) {
    command <- "node"
  }
  path <- unname(Sys.which(command))
  problem <- sprintf('"%s" was not found', command)
  if (nzchar(path)) {
    version <- trimws(processx::run(path, "--version", error_on_status = FALSE)$stdout)
    major_version <- as.integer(regmatches(version, regexec("^v([0-9]+)\\.", version))[[1]][2])
    if (isTRUE(major_version >= MIN_NODE_VERSION)) {
      return(path)
    }
    problem <- paste(path, "is", if (is.na(major_version)) "not a working Node.js" else version)
  }
  stop_with(
    "node_error",
    paste0(
      sprintf("mesochronal needs Node.js %d or later, but %s. ", MIN_NODE_VERSION, problem),
      "Install it from https://nodejs.org, or set the environment variable MESOCHRONAL_NODE to its path."
    )
  )
}

# Passes each progress event of `process` to `progress`, or prints it, until the process exits.
follow_progress <- function(process, progress) {
  if (is.null(progress)) {
    progress <- interactive() || isTRUE(getOption("jupyter.in_kernel"))
  }
  is_printed <- FALSE
  print_line <- function(text) {
    cat("\r", formatC(strtrim(text, PROGRESS_WIDTH), width = -PROGRESS_WIDTH), "\r", sep = "")
    utils::flush.console()
  }
  on.exit(if (is_printed) print_line(""))
  while (process$is_incomplete_output()) {
    process$poll_io(-1)
    for (event in lapply(process$read_output_lines(), jsonlite::parse_json)) {
      if (is.function(progress)) {
        progress(event)
      } else if (isTRUE(progress) && event$seconds >= PROGRESS_DELAY_SECONDS) {
        is_printed <- TRUE
        print_line(sprintf("%.0f s: %s", event$seconds, event$text))
      }
    }
  }
  process$wait()
}

# Runs the request in `directory`. Returns TRUE if it was interrupted.
run_bridge <- function(node, directory, progress) {
  process <- processx::process$new(
    node,
    c(system.file("msl", "dist", "bridge.js", package = "mesochronal", mustWork = TRUE), directory),
    stdin = "|",
    stdout = "|",
    stderr = file.path(directory, "stderr.txt"),
    encoding = "UTF-8",
    windows_hide_window = TRUE
  )
  on.exit(process$kill())
  tryCatch(
    {
      follow_progress(process, progress)
      FALSE
    },
    interrupt = function(condition) {
      close(process$get_input_connection())
      process$wait(STOP_TIMEOUT_MS)
      TRUE
    }
  )
}

read_result <- function(directory) {
  path <- file.path(directory, "response.json")
  if (!file.exists(path)) {
    stop_with("error", trimws(paste("Node.js exited without a result.", read_text(file.path(directory, "stderr.txt")))))
  }
  response <- jsonlite::parse_json(read_text(path))
  for (note in response$notes) {
    message(note)
  }
  if (!is.null(response$error)) {
    stop_with(if (response$error$isInputError) "input_error" else "error", response$error$message)
  }
  create_result(response)
}

run_command <- function(command, values) {
  node <- find_node()
  directory <- tempfile("mesochronal-")
  dir.create(directory, mode = "0700")
  on.exit(unlink(directory, recursive = TRUE))
  request <- list(command = command, values = encode_value(values[names(values) != "progress"], directory))
  json <- jsonlite::toJSON(request, auto_unbox = TRUE, null = "null", na = "string", digits = NA)
  write_text(json, file.path(directory, "request.json"))
  if (!run_bridge(node, directory, values[["progress"]])) {
    return(read_result(directory))
  }
  # As for any interrupt: a handler may catch it, and otherwise R returns to the prompt.
  result <- tryCatch(read_result(directory), error = function(condition) NULL)
  signalCondition(structure(
    list(message = "Interrupted.", call = NULL, result = result),
    class = c("mesochronal_interrupt", "interrupt", "condition")
  ))
  invokeRestart("abort")
}
