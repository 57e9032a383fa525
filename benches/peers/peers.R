# The R peers. compare/main.rs describes how this script is called.
# Each function prepares its peer's input, untimed, and returns the call to time.

budget <- as.numeric(Sys.getenv("COMPARE_SECONDS", "1"))

as_dist <- function(condensed) {
  structure(condensed, Size = floor(sqrt(2 * length(condensed))) + 1, class = "dist")
}

peers <- list(
  order = function(condensed, method) {
    loadNamespace("seriation")
    d <- as_dist(condensed)
    tree <- hclust(d, method)
    function() reorder(tree, d, method = "OLO")$order - 1
  },
  monomds = function(condensed, dims) {
    d <- as_dist(condensed)
    loadNamespace("vegan")
    set.seed(1)
    function() t(vegan::monoMDS(d, cmdscale(d, as.integer(dims)), as.integer(dims))$points)
  },
  dune = function(input, argument) {
    data(dune, package = "vegan", envir = environment())
    function() vegan::vegdist(dune, "bray")
  },
  metamds = function(condensed, dims) {
    d <- as_dist(condensed)
    loadNamespace("vegan")
    set.seed(1)
    function() t(vegan::metaMDS(d, k = as.integer(dims), trace = 0)$points)
  },
  sj = function(x, argument) function() bw.SJ(x),
  rule = function(x, name) {
    choose <- list(silverman = bw.nrd0, `sj-direct` = function(x) bw.SJ(x, method = "dpi"), lscv = bw.ucv)[[name]]
    function() suppressWarnings(choose(x))
  },
  gower = function(table, argument) {
    loadNamespace("vegan")
    chosen <- seq(1, choose(nrow(table), 2), 997)
    function() vegan::vegdist(table, "gower")[chosen]
  },
  corrected = function(condensed, correction) {
    d <- as_dist(condensed)
    loadNamespace("vegan")
    function() vegan::wcmdscale(d, 2, eig = TRUE, add = correction)$eig[1:2]
  },
  sammon = function(condensed, argument) {
    d <- as_dist(condensed)
    loadNamespace("MASS")
    function() t(MASS::sammon(d, trace = FALSE)$points)
  },
  density = function(x, bandwidth) {
    h <- as.numeric(bandwidth)
    function() density(x, bw = h, n = 1024, cut = 4)$y
  }
)

# A figure of Linux's process status in bytes, or NaN elsewhere.
memory <- function(field) {
  if (!file.exists("/proc/self/status")) return(NaN)
  1024 * as.numeric(gsub("[^0-9]", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
}

now <- function() as.numeric(Sys.time())

arguments <- commandArgs(trailingOnly = TRUE)
input <- readBin(arguments[2], "double", file.size(arguments[2]) / 8)
columns <- as.integer(arguments[3])
if (columns > 1) input <- matrix(input, ncol = columns, byrow = TRUE)
call <- peers[[arguments[1]]](input, arguments[4])

# Forget the peak that preparing the input made.
invisible(gc())
if (file.exists("/proc/self/clear_refs")) cat("5", file = "/proc/self/clear_refs")
before <- memory("VmRSS")
start <- now()
times <- c()
while (length(times) == 0 || now() - start < (if (length(times) < 2) 5 * budget else budget)) {
  begun <- now()
  answer <- call()
  times <- c(times, now() - begun)
  if (length(times) == 1) peak <- memory("VmHWM") - before
}
writeBin(as.double(answer), arguments[5])
cat(min(times), peak)
