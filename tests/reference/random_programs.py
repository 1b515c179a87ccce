"""Seeded models of the kinds that a course has, with the corners in which a rule of theory could go wrong."""

import random

X_LAWS = ["normal(2, 1.5)", "uniform(1, 4)", "exponential(1)", "bernoulli(0.4)", "lognormal(0, 0.5)", "poisson(3)"]
X_LAWS += ["normal(0, 1)", "beta(2, 3)", "t(9)", "resample(c(1, 2, 5))", "chisq(4)"]
DESIGNS = ["grid(1, 5)", "dummy(0.3)", "exponential(1) fixed", "sample(dummy(0.5))", "recycle(c(1, 2, 6))"]
NOISES = ["normal(0, 2)"] * 5 + ["t(9)", "t(3)", "t(2)", "cauchy(0, 1)", "exponential(1) - 1", "uniform(-1, 2)"]
NOISES += ["laplace(0, 1)", "lognormal(0, 0.6)", "normal(0, 1)*(1 + 4*bernoulli(0.1))", "abs(normal(0, 1))"]
NOISES += ["normal(0, 0.5 + abs(x))", "(1 + x^2/4)*uniform(-1, 1)", "gamma(2, 1)", "resample(c(-1, 0, 4))"]
ERRORS = ["", "", "", ", se = HC1", ", se = HC3"]


class Programs(random.Random):
    def number(self):
        """Often 0, at which terms drop out."""
        return self.choice([0, 0, 0.3, 0.5, 1, -0.7, 2])

    def rows(self):
        return self.choice([8, 15, 30, 60, 150, 400])

    def regressors(self):
        x = self.choice(X_LAWS * 2 + DESIGNS * 2)
        z = self.choice(
            [
                f"{self.number()}*x + normal(0, 1)",
                f"{self.number()}*a + normal(1, 1)",
                self.choice(X_LAWS),
                "bernoulli(logistic(a))",
                "x + a > 1.5",
            ]
        )
        shared = self.choice(["", "", f" + {self.number()}*a"]) if "(" in x and x in X_LAWS else ""
        return ["a = normal(0, 1)", f"x = {x}{shared}", f"z = {z}"]

    def options(self):
        return self.choice(
            [
                "",
                "",
                "",
                "",
                ", where = x > 0.5",
                ", where = y > 0",
                ", weights = 1/(0.5 + abs(x))^2",
                ", where = a < 1",
            ]
        )

    def watches(self, truth):
        of_the_fit = [
            "sigma(fit)^2",
            "rss(fit)/(n + 2)",
            "se(fit, x)",
            "se(fit, x)^2",
            "p(fit, x) < 0.1",
            "p(fit, x)",
            f"(coef(fit, x) - {truth})/se(fit, x)",
            f"abs(coef(fit, x) - {truth}) > 2*se(fit, x)",
            f"confint(fit, x)[1] < {truth} & {truth} < confint(fit, x)[2]",
            "r2(fit)",
            "adj_r2(fit)",
            "f(fit)",
            "coef(fit, intercept) + 2*coef(fit, x)",
            "exp(coef(fit, x)/5)",
            "coef(fit, x)^2",
            "coef(fit, x) > 0",
            "mean(resid(fit)^2)",
            "p(anova(fit)) < 0.05",
        ]
        of_the_sample = ["mean(y)", "var(y)", "sd(y)", "median(y)", "cor(x, y)", "cov(x, y)/var(x)", "mean(y > 1)"]
        of_the_sample += ["mean(y, where = x > 1)", "mean(x*y)", "sum(z)", "quantile(y, 0.8)", "max(a)", "mean(y)^2"]
        of_the_sample += ["mean(y)/mean(1 + x^2)", "p(t.test(y, mu = 1)) < 0.05", "mean(exp(a))", "mean(a) > 0.1"]
        values = [*self.sample(of_the_fit, 3), *self.sample(of_the_sample, 2)]
        return [f"watch w{place} = {value}" for place, value in enumerate(values)]

    def cross_section(self):
        slope, extra = (
            self.number(),
            self.choice(["", "", f" + {self.number()}*x^2", f" + {self.number()}*a", " + x*z"]),
        )
        lines = [f"n = {self.rows()}", *self.regressors(), f"u = {self.choice(NOISES)}"]
        y = f"1 + {slope}*x + {self.number()}*z{extra} + u"
        gaps = ["y = whole"] * 8 + ["y = ifelse(a > -1, whole, NA)", "y = ifelse(time > 2, whole, NA)"]
        lines += [f"whole = {y}", self.choice(gaps), *self.choice([[]] * 7 + [["keep y < 4"], ["keep z > 0"]])]
        terms = self.choice(["x", "x", "x + z", "x + z", "x*z", "x + z + a"])
        lines.append(f"fit = ols(y ~ {terms}{self.options()}{self.choice(ERRORS)})")
        return [*lines, f"watch x truth {slope}", *self.watches(slope)]

    def panel(self):
        lines = [f"groups = {self.choice([5, 12, 40, 120])}", f"size = {self.choice([2, 4, 9])}"]
        lines += [f"a = {self.choice(['normal(0, 1)', 'exponential(1)'])} per group", "b = normal(0, 1) per group"]
        x = [f"{self.number()}*a + b + normal(0, 1)", "sample(dummy(0.5)) per group", "time*(group > 2)", "b + time"]
        noise = ["normal(0, 1)", "ar1(normal(0, 1), 0.6)", "t(8)", "normal(0, 1 + abs(b))"]
        lines += [f"x = {self.choice(x)}", *self.choice([["c = 0"]] * 4 + [["c = normal(0, 1) per time"]])]
        slope, is_dynamic = self.number(), self.random() < 0.2
        own = f"{slope}*x + {self.number()}*a + c + {self.choice(noise[::2] if is_dynamic else noise)}"
        lines.append(f"y = 0.5*lag(y) + {own} start normal(0, 1)" if is_dynamic else f"y = {own}")
        effects = self.choice(["", "", ", absorb = group", ", absorb = group + time"])
        errors = self.choice(["", ", se = cluster(group)", ", se = HC1", ", se = CR2(group)"])
        lines.append(f"fit = ols(y ~ x{' + lag(y)' * is_dynamic}{effects}{errors})")
        others = ["mean(y)", "var(y)", "mean(group_mean(y)^2)", "sigma(fit)^2", "p(fit, x) < 0.05"]
        return [*lines, f"watch x truth {slope}", f"watch w = {self.choice(others)}"]

    def series(self):
        rho, slope = self.choice([0, 0.3, 0.6, 0.9, -0.5, 1]), self.number()
        shock = self.choice(["normal(0, 1)", "normal(0, 1)", "t(9)", "uniform(-1, 1)", "exponential(1)"])
        x = ["ar1(normal(0, 1), 0.7)", "normal(0, 1)", "time/n", "ar1(normal(0, 1), 0.8) fixed", "cumsum(normal(0, 1))"]
        lines = [f"n = {self.choice([20, 60, 200, 800])}", f"x = {self.choice(x)}", f"e = {shock}"]
        y, terms = self.choice(
            [
                (f"{slope}*x + ar1(e, {rho})", "y ~ x"),
                (f"{slope}*x + ar1(e, {rho})", "y ~ x"),
                (f"{slope}*x + e + {rho}*lag(e)", "y ~ x"),
                (f"{rho}*lag(y) + {slope}*x + e start 0", "y ~ x + lag(y)"),
                (f"0.4*lag(y) + 0.3*lag(y, 2) + {slope}*x + e start 0", "y ~ x"),
                (f"{slope}*x + 0.5*lag(x) + e", "y ~ x"),
            ]
        )
        errors = self.choice(["", "", ", se = newey_west(4)", ", se = HC1"])
        others = ["mean(y)", "var(y)", "sigma(fit)^2", "last(y)", "coef(ols(diff(y) ~ diff(x)), diff(x))"]
        lines += [
            f"y = {y}",
            f"fit = ols({terms}{errors})",
            f"watch x truth {slope}",
            f"watch w = {self.choice(others)}",
        ]
        return lines + ["watch lag(y)"] * ("lag" in terms)

    def other_fit(self):
        slope, lines = self.choice([0, 0.3, 0.8]), [f"n = {self.choice([40, 100, 300, 800])}", "a = normal(0, 1)"]
        lines.append(f"z = {self.choice(['normal(0, 1)', 'bernoulli(0.5)', 'uniform(-1, 1)', 'grid(-1, 1)'])}")
        errors, hidden = self.choice(ERRORS), self.choice([0, 0, 0.6])
        match self.randrange(5):
            case 0:
                lines += [
                    f"x = {self.choice([0.2, 0.6, 1.5])}*z + a + normal(0, 1)",
                    f"y = {slope}*x + a + normal(0, 1)",
                ]
                lines.append(f"fit = iv(y ~ x, instruments = z{self.choice(['', ' + I(z^3) + sin(9*z)'])}{errors})")
            case 1 | 2:
                lines += [
                    "x = z + normal(0, 0.5)",
                    f"y = bernoulli(logistic({self.choice([0, -2])} + {slope}*x + {hidden}*a))",
                ]
                lines += [f"fit = {self.choice(['logit', 'probit'])}(y ~ x{errors})", "watch w = predict(fit, x = 1)"]
            case 3:
                lines += ["x = z", f"y = poisson(exp({slope}*x + {hidden}*a))", f"fit = poisson(y ~ x{errors})"]
            case _:
                lines += ["x = bernoulli(logistic(z))", f"y = {slope}*x + z + {self.choice(NOISES[4:7])}"]
                lines += ["e = fitted(logit(x ~ z))", f"fit = ols(y ~ x, weights = x/e + (1 - x)/(1 - e){errors})"]
        return [*lines, f"watch x truth {slope}"]

    def one_sample(self):
        lines = [f"n = {self.choice([5, 11, 25, 81])}", f"x = {self.choice(X_LAWS + NOISES[5:15])}"]
        lines += [f"y = {self.choice(['normal(2, 1.5)', 'sample(x)', 'x + normal(0, 1)', 'sample(1:n)'])}"]
        values = ["median(x)", "min(x)", "max(x)", "var(x)", "sum(x) > n/2", "1/mean(x)", "log(mean(x))", "cor(x, y)"]
        values += ["mean(x - y)", "statistic(t.test(x, y, var.equal = TRUE))", "p(t.test(x, y)) < 0.05", "sum(y*time)"]
        values += ["sd(x)/sqrt(n)", "quantile(x, 0.25)", "abs(mean(x) - 1)", "mean(x^2) - mean(x)^2", "skewness(x)"]
        lines += [f"watch w{place} = {value}" for place, value in enumerate(self.sample(values, 4))]
        error = self.choice(["sd(x)/sqrt(n) df n - 1", "sd(x)/sqrt(n)", "1.5/sqrt(n)", "bootstrap(99)"])
        lines.append(f"watch b = mean(x) truth {self.choice([0, 0.4, 1, 2])} se {error}")
        return [*lines, "report r = cor(b, w0)", "report s = sd(w1)", "report q = quantile(b, 0.9)"]


def program(seed):
    maker = Programs(seed)
    kinds = [maker.cross_section] * 4 + [maker.panel, maker.series, maker.other_fit, maker.one_sample]
    return "\n".join(kinds[seed % len(kinds)]())
