# Writes the files beside it, which no Python library can write. Needs haven.
library(haven)
codes <- c(Never = 1, Sometimes = 2, Often = 3, Refused = 9)
survey <- tibble::tibble(
  q1 = labelled_spss(c(1, 2, 3, 9, 2, NA), codes, na_values = 9, label = "Låg energi"),
  q2 = factor(c("Often", "Never", NA, "Sometimes", "Never", "Often"), names(codes)[1:3], ordered = TRUE),
  q3 = structure(c(1L, NA, 3L, 2L, 2L, 1L), label = "Poor sleep"),
  sex = factor(c("m", "f", "m", NA, "f", "f"), c("m", "f")),
  seen = as.Date("2024-01-01") + 0:5,
  remark = c("a", NA, "b", "c", "d", "e")
)
saveRDS(survey, "survey.rds")
other <- 1:3
save(other, survey, file = "survey.rda", compress = "xz")
saveRDS(data.frame(q1 = 0:2, q1 = 2:0, q2 = 0:2, check.names = FALSE), "repeated.rds")
write_sas(data.frame(q1 = structure(c(0, 1, 2, NA), label = "Low mood"), q2 = c(1, 0, 2, 2)), "survey.sas7bdat")
