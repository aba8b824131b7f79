\name{mesochronal_result}
\alias{mesochronal_result}
\alias{as_igraph}
\alias{save_figure}
\title{Results, graphs, figures and conditions}
\description{
Each analysis function returns a list of class \code{mesochronal_result}. Besides its data frames, it has:
\describe{
\item{\code{status}}{\code{"complete"}, or the reason why the result is partial.}
\item{\code{nodes}}{The names of the variables.}
\item{\code{count}}{The number of graphs, where they are counted. Beyond \eqn{2^{53}}{2^53} it is rounded, and
  \code{data$count} has its exact digits.}
\item{\code{summary}, \code{notes}}{The result as text; how the input was read, and which assumptions are in doubt.}
\item{\code{figure}}{If one was drawn. It shows in Jupyter, in HTML from knitr, and in the viewer when printed.}
\item{\code{data}}{The JSON that the command prints with \code{--json}.}
}
}
\usage{
as_igraph(result, graph = 1)
save_figure(figure, path)
}
\arguments{
\item{result}{a result with the data frame \code{edges}.}
\item{graph}{the number of one of the graphs that \code{\link{solve_graph}} listed.}
\item{figure}{a figure, or a result that has one.}
\item{path}{the file to write, which must end in \file{.svg}.}
}
\value{
\code{as_igraph} returns a directed \pkg{igraph} graph, with the other columns of \code{edges} as edge attributes.
\code{save_figure} returns \code{path}, invisibly.
}
\section{Conditions}{
Errors have the class \code{mesochronal_error}, and also \code{mesochronal_input_error} for invalid input, or
\code{mesochronal_node_error} if Node.js is missing or too old. An interrupt is signaled with the class
\code{mesochronal_interrupt}, and any partial result in its element \code{result}.
}
\examples{
result <- solve_graph("A -> A; B -> B", rate = 2)
result$edges
}
