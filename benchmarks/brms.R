# The two models in brms, for `python benchmarks/speed.py --brms`. Prints seconds and ESS as JSON.
# The Stan code goes to cmdstanr directly, so that rstan is not needed.
wide <- read.csv(commandArgs(TRUE)[1])
items <- grep("^q", names(wide), value = TRUE)
long <- data.frame(
  id = seq_len(nrow(wide)), item = rep(items, each = nrow(wide)), y = unlist(wide[items])
)
long <- transform(long[!is.na(long$y), ], score = y + 1, present = as.integer(y > 0), severity = pmax(y, 1))
long$positive <- long$present == 1

prior <- brms::set_prior
models <- list(
  pcm = list(
    brms::bf(score | thres(gr = item) ~ 1 + (1 | id), family = brms::acat()),
    c(prior("normal(0, 3)", class = "Intercept"), prior("normal(0, 3)", class = "sd"))
  ),
  hurdle = list(
    brms::bf(present ~ 0 + item + (1 | g | id), family = brms::bernoulli()) +
      brms::bf(severity | thres(gr = item) + subset(positive) ~ 1 + (1 | g | id), family = brms::acat()) +
      brms::set_rescor(FALSE),
    c(
      prior("normal(0, 3)", class = "b", resp = "present"),
      prior("normal(0, 3)", class = "Intercept", resp = "severity"),
      prior("normal(0, 3)", class = "sd", resp = c("present", "severity")),
      prior("lkj(2)", class = "cor")
    )
  )
)

run <- function(model) {
  code <- brms::stancode(model[[1]], data = long, prior = model[[2]], backend = "cmdstanr")
  data <- brms::standata(model[[1]], data = long, prior = model[[2]])
  fit <- cmdstanr::cmdstan_model(cmdstanr::write_stan_file(code))$sample(
    data = lapply(data, identity), chains = 4, parallel_chains = parallel::detectCores(),
    iter_warmup = 500, iter_sampling = 1000, seed = 1, refresh = 0
  )
  shared <- grep("^(b_|sd_|cor_)", fit$metadata()$stan_variables, value = TRUE)
  list(seconds = fit$time()$total, ess = min(fit$summary(shared, "ess_bulk")$ess_bulk))
}
result <- lapply(models, run)
cat(jsonlite::toJSON(list(sampling = result), auto_unbox = TRUE), "\n")
