# Writes the table of STEM.json in each of R's formats. tables.py calls it: Rscript tables.R STEM
invisible(Sys.setlocale("LC_ALL", "C.UTF-8"))
stem <- commandArgs(trailingOnly = TRUE)[1]
columns <- jsonlite::fromJSON(paste0(stem, ".json"))
columns <- columns[columns$in_r, ]

typed <- function(kind, values) {
  switch(kind,
    "number" = as.numeric(values),
    "large integer" = bit64::as.integer64(values),
    "boolean" = as.logical(values),
    "date" = as.Date(values),
    "date-time" = as.POSIXct(values, format = "%Y-%m-%dT%H:%M:%S", tz = "UTC"),
    values
  )
}
frame <- as.data.frame(setNames(Map(typed, columns$kind, columns$values), columns$name))

write.csv(frame, paste0(stem, ".r.csv"))
write.csv(frame, gzfile(paste0(stem, ".r.csv.gz")))
write.csv2(frame, paste0(stem, ".r.csv2"))
write.table(frame, paste0(stem, ".r.txt"))
openxlsx::write.xlsx(frame[columns$in_xlsx], paste0(stem, ".r.xlsx"))
