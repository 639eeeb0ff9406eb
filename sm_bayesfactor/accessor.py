"""`df.bf` and `series.bf`. The methods only delegate."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from sm_bayesfactor.analyses import outcomes
from sm_bayesfactor.analyses.anova import anova
from sm_bayesfactor.analyses.arms import Comparison
from sm_bayesfactor.analyses.correlations import Kind, correlations
from sm_bayesfactor.analyses.counts import crosstab, observations
from sm_bayesfactor.analyses.counts.goodness_of_fit import goodness_of_fit
from sm_bayesfactor.analyses.counts.trend import trend
from sm_bayesfactor.analyses.means import Means
from sm_bayesfactor.analyses.pairwise import pairwise
from sm_bayesfactor.analyses.ranks import RankTest
from sm_bayesfactor.analyses.sequential import Looks
from sm_bayesfactor.analyses.statistics import UNIFORM
from sm_bayesfactor.analyses.survival import logrank
from sm_bayesfactor.analyses.ttest import TTest
from sm_bayesfactor.core.base import Prior
from sm_bayesfactor.core.grades import GradingName, grading_named
from sm_bayesfactor.core.hypotheses import Alternative, Side
from sm_bayesfactor.core.likelihoods.proportions import Measure
from sm_bayesfactor.core.summaries.tables import Method
from sm_bayesfactor.display import curves
from sm_bayesfactor.display.extras import require
from sm_bayesfactor.readers.columns import as_list
from sm_bayesfactor.readers.numbers import Numeric
from sm_bayesfactor.readers.tables.rows import Source
from sm_bayesfactor.results import frames
from sm_bayesfactor.results.bayes_factor import BayesFactor
from sm_bayesfactor.results.binomial import BinomialBayesFactor
from sm_bayesfactor.tables import stored
from sm_bayesfactor.tables.add import ADDED, Addition

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas.io.formats.style import Styler


class DataFrameAccessor:
    """The ``.bf`` of a DataFrame. Call it directly where a type checker needs to see the methods.

    Examples
    --------
    >>> smbf.DataFrameAccessor(pd.DataFrame([[12, 3], [4, 11]])).chi2().evidence()
    'positive for H1'
    """

    def __init__(self, data: pd.DataFrame) -> None:
        self._data = data

    def chi2(
        self,
        row: Hashable = None,
        col: Hashable = None,
        *,
        counts: Hashable = None,
        by: Hashable | Sequence[Hashable] = None,
        strata: Hashable | Sequence[Hashable] = None,
        c: float | None = None,
        prior: Prior | None = None,
        method: Method = "auto",
        margins: bool | None = None,
    ) -> BayesFactor:
        """The evidence for association: in this table of counts, or between two of its columns.

        Parameters
        ----------
        row, col : column names, optional
            Without them the frame is the table. Rows with a missing value are dropped and counted.
        counts : column name, optional
            For long data, how many observations each row stands for.
        by : column name or list, optional
            One test for each group. A group that cannot be tested gets NaN and a `reason`.
        strata : column name or list, optional
            One test within strata, by the Cochran-Mantel-Haenszel statistic.
        c, prior, method, margins
            As in `bf_from_crosstab`.

        Returns
        -------
        BayesFactor

        References
        ----------
        Johnson (2005), Bayes factors based on test statistics.

        Examples
        --------
        >>> long = pd.DataFrame({"arm": list("AABB"), "won": [1, 0, 1, 0], "n": [12, 3, 4, 11]})
        >>> round(long.bf.chi2("arm", "won", counts="n").bf10, 2)
        14.84
        """
        if all(name is None for name in (row, col, counts, by, strata)):
            return crosstab.bf_from_crosstab(
                self._data, c=c, prior=prior, method=method, margins=margins
            )
        if row is None or col is None:
            raise TypeError('Name both variables, as in df.bf.chi2("a", "b", counts="n").')
        if margins:
            raise ValueError(
                "margins=True is for a whole table. Drop rows of totals from long data."
            )
        return observations.chi2_of_columns(
            self._data,
            row,
            col,
            counts=counts,
            by=by,
            strata=strata,
            c=c,
            prior=prior,
            method=method,
            margins=margins,
        )

    def associations(
        self,
        columns: Sequence[Hashable] | None = None,
        against: Hashable = None,
        *,
        counts: Hashable = None,
        c: float | None = None,
        prior: Prior | None = None,
        method: Method = "auto",
        scale: GradingName = "kass-raftery",
    ) -> pd.DataFrame:
        """`chi2` for every pair of columns, or for each against one, with Cramér's V.

        By default the columns are those that hold labels, booleans, or at most ten whole numbers.
        The pairs of any other column get NaN and a `reason`.

        Returns
        -------
        DataFrame
            A row for each pair, with the columns of `BayesFactor.to_frame` and `cramers_v`.

        References
        ----------
        Johnson (2005), Bayes factors based on test statistics.

        Examples
        --------
        >>> data = sm.datasets.anes96.load_pandas().data
        >>> data.bf.associations(["PID", "TVnews"], against="vote")["evidence"].tolist()
        ['very strong for H1', 'positive for H0']
        """
        return observations.associations(
            self._data, columns, against=against, counts=counts, c=c, prior=prior, method=method
        ).to_frame(scale)

    def mcnemar(
        self,
        *,
        prior: Prior = UNIFORM,
        alternative: Alternative = "two-sided",
        margins: bool | None = None,
    ) -> BinomialBayesFactor:
        """The evidence for change in a 2 x 2 table of paired outcomes, by the exact binomial.

        "greater" says that the upper right cell is likelier than the lower left one.

        Returns
        -------
        BinomialBayesFactor

        References
        ----------
        McNemar (1947), Note on the sampling error of the difference between correlated proportions.

        Examples
        --------
        >>> round(pd.DataFrame([[30, 15], [4, 26]]).bf.mcnemar().bf10, 2)
        6.76
        """
        return crosstab.mcnemar(self._data, prior=prior, alternative=alternative, margins=margins)

    def ttest(
        self,
        value: Hashable,
        group: Hashable = None,
        *,
        subject: Hashable = None,
        paired_with: Hashable = None,
        mu: float = 0,
        by: Hashable | Sequence[Hashable] = None,
        levels: Sequence[Hashable] | None = None,
        equal_var: bool = False,
        alternative: Alternative = "two-sided",
        prior: Prior | None = None,
    ) -> BayesFactor:
        """A t test of one sample, two samples or pairs, with Cohen's d.

        Parameters
        ----------
        value : column name
        group : column name, optional
            Two labels. The effect is the first less the second, in sorted or categorical order.
        subject : column name, optional
            With `group`, pairs long data by this identifier. Several rows in a cell are averaged.
        paired_with : column name, optional
            The effect is `value` less this column.
        mu : float, default 0
            The mean, or the difference, under H0.
        by : column name or list, optional
            One test for each group. A group that cannot be tested gets NaN and a `reason`.
        levels : two labels, optional
            The groups to compare, first and second.
        equal_var : bool, default False
            Student's statistic in place of Welch's. With ``JZS()`` this gives JASP's result.
        alternative : {"two-sided", "greater", "less"}
        prior : Prior, default GPrior(1)

        Returns
        -------
        BayesFactor

        References
        ----------
        Rouder and others (2009), Bayesian t tests for accepting and rejecting the null hypothesis.

        Examples
        --------
        >>> data = sm.datasets.spector.load_pandas().data
        >>> data.bf.ttest("GPA", group="GRADE", levels=(1, 0), alternative="greater").evidence()
        'positive for H1'
        """
        means = Means(Side.named(alternative), prior, mu, equal_var)
        test = TTest(
            value=value,
            group=group,
            subject=subject,
            paired_with=paired_with,
            by=as_list(by),
            levels=levels,
            means=means,
        )
        return test.run(self._data)

    def anova(
        self,
        value: Hashable,
        between: Hashable | Sequence[Hashable] = None,
        within: Hashable | Sequence[Hashable] = None,
        subject: Hashable = None,
        covariates: Hashable | Sequence[Hashable] = None,
        *,
        prior: Prior | None = None,
        scale: GradingName = "kass-raftery",
        interval: float | None = None,
    ) -> pd.DataFrame:
        """A type III analysis of variance, corrected for sphericity, from long data.

        Several rows in a cell are averaged. Subjects with an empty cell are left out.

        Parameters
        ----------
        value : column name
        between, within : column name or list, optional
            The factors that vary between subjects, and within them.
        subject : column name, optional
            Without it, each row is a subject.
        covariates : column name or list, optional
            Measurements with one value for each subject. They are centred.
        prior : Prior, default EffectSize(1)
        scale, interval
            As in `BayesFactor.to_frame`.

        Returns
        -------
        DataFrame
            A row for each term, such as "group:time", with the columns of `BayesFactor.to_frame`,
            `partial_eta_squared`, `epsilon`, and the subjects left out as `n_dropped`.

        References
        ----------
        Greenhouse and Geisser (1959), On methods in the analysis of profile data.

        Examples
        --------
        >>> data = sm.datasets.anes96.load_pandas().data
        >>> data.bf.anova("selfLR", between="vote", covariates="age")["evidence"].tolist()
        ['very strong for H1', 'not worth more than a bare mention']
        """
        found = anova(
            self._data,
            value,
            between=between,
            within=within,
            subject=subject,
            covariates=covariates,
            prior=prior,
        )
        return found.to_frame(scale, interval=interval)

    def pairwise(
        self,
        value: Hashable,
        group: Hashable,
        subject: Hashable = None,
        by: Hashable | Sequence[Hashable] = None,
        control: Hashable = None,
        *,
        equal_var: bool = False,
        prior: Prior | None = None,
        alternative: Alternative = "two-sided",
        scale: GradingName = "kass-raftery",
        interval: float | None = 0.95,
    ) -> pd.DataFrame:
        """Post-hoc tests from long data: each pair of levels gets its own `ttest`.

        Parameters
        ----------
        value, group : column names
        subject : column name, optional
            Each subject's rows are averaged. If `group` varies within subjects, they are paired.
        by : column name or list, optional
            Factors within each of whose levels the pairs are compared.
        control : label, optional
            Each level less this one, in place of all pairs.
        equal_var, prior, alternative
            As in `ttest`.
        scale, interval
            As in `BayesFactor.to_frame`. The posterior is in the data's units.

        Returns
        -------
        DataFrame
            As `bf_pairwise` gives, with `cohen_d`.

        References
        ----------
        Westfall, Johnson and Utts (1997), A Bayesian perspective on the Bonferroni adjustment.

        Examples
        --------
        >>> data = sm.datasets.anes96.load_pandas().data.query("educ in (3, 4, 6)")
        >>> data.bf.pairwise("selfLR", "educ", control=3)["estimate"].round(2).tolist()
        [-0.06, -0.16]
        """
        means = Means(Side.named(alternative), prior, equal_var=equal_var)
        return pairwise(
            self._data,
            value,
            group=group,
            subject=subject,
            by=by,
            control=control,
            means=means,
            scale=scale,
            interval=interval,
        )

    def ranktest(
        self,
        value: Hashable,
        group: Hashable = None,
        *,
        subject: Hashable = None,
        paired_with: Hashable = None,
        mu: float = 0,
        levels: Sequence[Hashable] | None = None,
        prior: Prior | None = None,
        alternative: Alternative = "two-sided",
    ) -> BayesFactor:
        """The rank test that the arguments imply, corrected for ties, with a rank effect size.

        Two groups get Mann-Whitney, and more get Kruskal-Wallis. One sample or pairs get
        Wilcoxon, and more levels within subjects get Friedman. The parameters are those of
        `ttest`; `value` may also be an ordered categorical.

        Returns
        -------
        BayesFactor

        References
        ----------
        Yuan and Johnson (2008), Bayesian hypothesis tests using nonparametric statistics.

        Examples
        --------
        >>> sm.datasets.spector.load_pandas().data.bf.ranktest("GPA", "GRADE").evidence()
        'positive for H1'
        """
        test = RankTest(
            value=value,
            group=group,
            subject=subject,
            paired_with=paired_with,
            levels=levels,
            mu=mu,
            prior=prior,
            side=Side.named(alternative),
        )
        return test.run(self._data)

    def trend(
        self,
        dose: Hashable,
        outcome: Hashable,
        counts: Hashable = None,
        *,
        prior: Prior | None = None,
        alternative: Alternative = "two-sided",
    ) -> BayesFactor:
        """The evidence that an outcome rises or falls with a dose.

        Parameters
        ----------
        dose, outcome : column names
            Their scores are their numbers, or the order of an ordered categorical.
        counts : column name, optional
            For long data, how many observations each row stands for.
        prior : Prior, optional
            By default that of the table, as in `bf_from_crosstab`.
        alternative : {"two-sided", "greater", "less"}
            "greater" says that it rises.

        Returns
        -------
        BayesFactor

        References
        ----------
        Mantel (1963), Chi-square tests with one degree of freedom.

        Examples
        --------
        >>> sm.datasets.anes96.load_pandas().data.bf.trend("educ", "vote").evidence()
        'not worth more than a bare mention'
        """
        side = Side.named(alternative)
        return trend(self._data, dose, outcome, counts=counts, prior=prior, side=side)

    def logrank(
        self,
        duration: Hashable,
        event: Hashable,
        group: Hashable,
        strata: Hashable | Sequence[Hashable] = None,
        *,
        levels: Sequence[Hashable] | None = None,
        control: Hashable = None,
        prior: Prior | None = None,
        alternative: Alternative = "two-sided",
    ) -> BayesFactor:
        """The log-rank test. For two groups it has Peto's estimate of the hazard ratio.

        Parameters
        ----------
        duration, event : column names
            The time observed, and 1 or True where it ended in the event.
        group : column name
        strata : column name or list, optional
        levels, control : optional
            Two groups as (first, second), or the one to compare the other with.
        prior : Prior, optional
            An informed prior is on the log hazard ratio.
        alternative : {"two-sided", "greater", "less"}
            "less" says that the first group has the lower hazard.

        Returns
        -------
        BayesFactor

        References
        ----------
        Peto and Peto (1972), Asymptotically efficient rank invariant test procedures.

        Examples
        --------
        >>> data = sm.datasets.heart.load_pandas().data.assign(old=lambda d: d["age"] > 50)
        >>> data.bf.logrank("survival", "censors", "old").evidence()
        'strong for H1'
        """
        return logrank(
            self._data,
            duration,
            event,
            group=group,
            strata=strata,
            levels=levels,
            control=control,
            prior=prior,
            side=Side.named(alternative),
        )

    def compare(
        self,
        columns: Hashable | Sequence[Hashable] = None,
        group: Hashable = None,
        control: Hashable = None,
        by: Hashable | Sequence[Hashable] = None,
        measure: Measure = "difference",
        *,
        prior: Prior | None = None,
        alternative: Alternative = "two-sided",
        scale: GradingName = "kass-raftery",
        interval: float = 0.95,
    ) -> pd.DataFrame:
        """Compare the arms of a trial or an A/B test on many columns.

        Numbers get Welch's test, booleans and 0/1 columns two proportions, and categories the
        test of their table. A column that cannot be tested gets NaN and a `reason`.

        Parameters
        ----------
        columns : list, optional
            By default, all but `group` and `by`.
        group : column name
        control : label, optional
            Each arm less this one. Without it, more than two arms get one joint test.
        by : column name or list, optional
            Segments.
        measure : {"difference", "ratio", "odds-ratio"}
            "ratio" gives relative lift. Numbers have no odds ratio, and keep their difference.
        prior : Prior, optional
            By default each test's own.
        alternative : {"two-sided", "greater", "less"}
        scale, interval
            As in `BayesFactor.to_frame`.

        Returns
        -------
        DataFrame
            A row for each column and arm, with the columns of `BayesFactor.to_frame`; each arm's
            ``mean <arm>`` and ``summary <arm>``; and the `estimate`, with the `median`, `lower`
            and `upper` of its posterior. Its `style` is a paper's Table 1.

        References
        ----------
        Welch (1951), On the comparison of several mean values.

        Examples
        --------
        >>> data = sm.datasets.spector.load_pandas().data
        >>> data.bf.compare(["GPA", "GRADE"], "PSI", control=0)[["estimate", "bf10"]].round(2)
                    estimate  bf10
        column PSI
        GPA    1.0      0.04  0.34
        GRADE  1.0      0.40  4.00
        """
        request = Comparison(
            columns=columns,
            group=group,
            control=control,
            by=as_list(by),
            measure=measure,
            prior=prior,
            side=Side.named(alternative),
            scale=scale,
            interval=interval,
        )
        return request.run(self._data)

    def sequential(
        self,
        value: Hashable,
        group: Hashable = None,
        time: Hashable = None,
        *,
        prior: Prior | None = None,
        measure: Measure = "difference",
        control: Hashable = None,
        levels: Sequence[Hashable] | None = None,
        mu: float | None = None,
        alternative: Alternative = "two-sided",
        scale: GradingName = "kass-raftery",
        interval: float | None = 0.95,
    ) -> pd.DataFrame:
        """The evidence so far, at each look: for one or two samples, means or proportions.

        Parameters
        ----------
        value : column name
            Measurements, or booleans or 0 and 1 for a proportion.
        group : column name, optional
            Two arms.
        time : column name, optional
            A look after each of its values. Without it, there is a look after each row.
        prior : Prior
            It has no default: say what size of effect matters.
        measure : {"difference", "ratio", "odds-ratio"}
        control, levels : optional
            The arm to compare the other with, or two arms as (first, second).
        mu : float, optional
            For one sample, H0's mean: by default 0, or 0.5 for a proportion.
        alternative : {"two-sided", "greater", "less"}
        scale, interval
            As in `BayesFactor.to_frame`.

        Returns
        -------
        DataFrame
            A row for each look, with the columns of `BayesFactor.to_frame`, the running
            `estimate`, and the `median`, `lower` and `upper` of its posterior.

        References
        ----------
        Schönbrodt and others (2017), Sequential hypothesis testing with Bayes factors.

        Examples
        --------
        >>> data = sm.datasets.spector.load_pandas().data.assign(week=lambda d: d.index % 3)
        >>> looks = data.bf.sequential("GRADE", "PSI", "week", control=0, prior=smbf.Normal(0, 0.3))
        >>> looks["bf10"].round(1).tolist()
        [0.8, 1.4, 4.4]
        """
        looks = Looks(
            value=value,
            group=group,
            time=time,
            control=control,
            levels=levels,
            mu=mu,
            measure=measure,
            prior=prior,
            alternative=alternative,
        )
        return frames.frame(looks.run(self._data), scale, interval=interval, standardized=False)

    def plot_sequential(
        self,
        value: Hashable,
        group: Hashable = None,
        time: Hashable = None,
        *,
        prior: Prior | None = None,
        measure: Measure = "difference",
        control: Hashable = None,
        levels: Sequence[Hashable] | None = None,
        mu: float | None = None,
        alternative: Alternative = "two-sided",
        scale: GradingName = "kass-raftery",
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw `sequential` over the bands of evidence.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> data = sm.datasets.spector.load_pandas().data
        >>> data.bf.plot_sequential("GPA", mu=3, prior=smbf.JZS()).get_xlabel()
        'observations so far'
        """
        looks = Looks(
            value=value,
            group=group,
            time=time,
            control=control,
            levels=levels,
            mu=mu,
            measure=measure,
            prior=prior,
            alternative=alternative,
        )
        record = looks.run(self._data)
        return curves.plot_sequence(
            ax, record, None if time is None else record.index, grading_named(scale)
        )

    def corr(
        self,
        columns: Sequence[Hashable] | None = None,
        against: Hashable = None,
        *,
        method: Kind = "pearson",
        covariates: Hashable | Sequence[Hashable] = None,
        kappa: float | None = None,
        prior: Prior | None = None,
        interval: float | None = None,
        alternative: Alternative = "two-sided",
        scale: GradingName = "kass-raftery",
    ) -> pd.DataFrame:
        """`bf_from_r` for every pair of numeric columns, or for each against one.

        Each pair uses the rows in which both are present. `statistic` holds r, or tau.

        Parameters
        ----------
        columns : list, optional
        against : column name, optional
        method : {"pearson", "spearman", "kendall"}
            The last two also take ordered categoricals.
        covariates : column name or list, optional
            For partial correlations.
        kappa, prior, alternative
            As in `bf_from_r`.
        scale, interval
            As in `BayesFactor.to_frame`.

        Returns
        -------
        DataFrame
            A row for each pair, with the columns of `BayesFactor.to_frame`.

        References
        ----------
        Ly, Verhagen and Wagenmakers (2016), Harold Jeffreys's default Bayes factor hypothesis
        tests.
        van Doorn and others (2018), Bayesian inference for Kendall's rank correlation coefficient.

        Examples
        --------
        >>> data = sm.datasets.spector.load_pandas().data
        >>> data.bf.corr(["GPA", "TUCE"])[["statistic", "bf10"]].round(2).to_numpy()
        array([[0.39, 2.17]])
        """
        return correlations(
            self._data,
            columns,
            against=against,
            method=method,
            covariates=covariates,
            kappa=kappa,
            prior=prior,
            side=Side.named(alternative),
        ).to_frame(scale, interval=interval)

    def add(
        self,
        *,
        t: Source = None,
        z: Source = None,
        f: Source = None,
        chi2: Source = None,
        r: Source = None,
        estimate: Source = None,
        se: Source = None,
        ci: Sequence[Source] | None = None,
        level: float = 0.95,
        ratio: bool | None = None,
        df: Source = None,
        df_num: Source = None,
        df_denom: Source = None,
        n: Source = None,
        n2: Source = None,
        epsilon: Source = None,
        result: Any = None,
        prior: Prior | None = None,
        alternative: Alternative | None = None,
        scale: GradingName = "kass-raftery",
        columns: Sequence[str] = ADDED,
    ) -> pd.DataFrame:
        """A copy of this table of tests, with Bayes factor columns.

        Tables of statsmodels, pingouin, pyfixest, lifelines, broom, afex and lmerTest are
        recognised, and must agree with their own p-values. For others, name the statistic. Rows
        that hold no test get NaN.

        Parameters
        ----------
        t, z, f, chi2, r : column name or number
            The statistic.
        estimate, se, ci, level, ratio
            As in `bf_from_estimate`, with column names: ``ci=("low", "high")``.
        df, df_num, df_denom, n, n2 : column name or number
            As in `bf_from_t`, `bf_from_f` and `bf_from_chi2`.
        epsilon : column name or number
            The sphericity of repeated measures, which multiplies both df. 1 assumes sphericity.
        result : a fit, optional
            The fit behind the table. Each row then gets the test that `bf_table` gives it.
        prior : Prior, optional
            By default that of the statistic's own function. For ``chi2=``, that of count tables.
        alternative : {"two-sided", "greater", "less"}, optional
            By default the table's own, or two-sided.
        scale : str
            The scale of evidence, as in `BayesFactor.evidence`.
        columns : list of str
            By default bf10, log_bf10, evidence, bf_n and bf_prior. There are also bf01,
            two_log_bf10, bf_n_obs, bf_test and, for the posterior with its 95% interval,
            bf_effect, bf_median, bf_lower and bf_upper.

        Returns
        -------
        DataFrame
            The table, followed by `columns`.

        References
        ----------
        Johnson (2005), Bayes factors based on test statistics.

        Examples
        --------
        >>> studies = pd.DataFrame({"t": [0.4, 3.6], "df": [99, 39], "n": [100, 40]})
        >>> studies.bf.add(t="t", df="df", n="n")["evidence"].tolist()
        ['positive for H0', 'strong for H1']
        """
        sources: dict[str, Any] = {"t": t, "z": z, "f": f, "chi2": chi2, "r": r, "epsilon": epsilon}
        sources |= {"estimate": estimate, "se": se, "ci": ci, "n": n, "n2": n2}
        sources |= {"df": df, "df_num": df_num, "df_denom": df_denom}
        addition = Addition(
            sources=sources,
            result=result,
            prior=prior,
            alternative=alternative,
            ratio=ratio,
            level=level,
            scale=scale,
            columns=columns,
        )
        return addition(self._data)

    def style(
        self,
        columns: Sequence[Hashable] | None = None,
        *,
        caption: str | None = None,
        scale: GradingName | None = None,
        shade: bool = True,
    ) -> "Styler":
        r"""A pandas Styler for a table with a `log_bf10` column, ready for HTML and LaTeX.

        Bayes factors are printed from their logs, and the caption states the prior. All text is
        escaped when the table is rendered, so do not ask pandas to escape it too.

        Parameters
        ----------
        columns : list, optional
            The columns to show.
        caption : str, optional
            Text to put before the statement of the prior.
        scale : str, optional
            By default, the scale of the table's `evidence` column.
        shade : bool, default True
            In LaTeX, shading needs ``\usepackage[table]{xcolor}``.

        Returns
        -------
        pandas.io.formats.style.Styler

        Examples
        --------
        >>> table = smbf.bf_from_binomial(60_000, 100_000).to_frame()
        >>> "1.16e+872" in table.bf.style().to_latex()
        True
        """
        require("jinja2", "style")
        from sm_bayesfactor.tables.styler import style

        return style(self._data, columns, caption, scale, shade=shade)

    def plot(self, *, scale: GradingName | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw this table's Bayes factors, one row each, over the bands of evidence.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> ax = smbf.bf_from_z(pd.Series({"x": 1.0, "y": 4.0}), n=100).to_frame().bf.plot()
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['x', 'y']
        """
        return stored.plot_table(self._data, scale, ax)

    def heatmap(self, *, scale: GradingName | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the table of `associations`, of `corr`, or of tests by two keys, as a grid.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> data = sm.datasets.anes96.load_pandas().data
        >>> data.bf.associations(["PID", "educ", "vote"]).bf.heatmap().get_title()
        'BF10'
        """
        return stored.plot_pairs(self._data, scale, ax)


class SeriesAccessor:
    """The ``.bf`` of a Series.

    Examples
    --------
    >>> smbf.SeriesAccessor(pd.Series([48, 52])).chi2().evidence()
    'positive for H0'
    """

    def __init__(self, data: pd.Series) -> None:
        self._data = data

    def chi2(
        self,
        p: Numeric | Mapping[Any, float] | None = None,
        *,
        ddof: int = 0,
        c: float | None = None,
        prior: Prior | None = None,
        method: Method | Literal["exact"] = "auto",
        margins: bool | None = None,
    ) -> BayesFactor:
        """The evidence that these counts depart from given probabilities.

        Parameters
        ----------
        p : list, dict or Series, optional
            Probabilities, ratios or expected counts; equal by default. A dict or a Series is
            aligned by label, and may name cells that were never observed.
        ddof : int, default 0
            How many parameters of `p` were estimated from the counts.
        c, prior
            As in `bf_from_crosstab`.
        method : {"auto", "pearson", "likelihood-ratio", "exact"}
            "exact" is the Dirichlet-multinomial Bayes factor, which the others approximate.
        margins : bool, optional
            A cell with a label such as "Total" is left out. False says that it is a category, and
            True that the last cell is the total, whatever its label.

        Returns
        -------
        BayesFactor

        References
        ----------
        Johnson (2005), Bayes factors based on test statistics.

        Examples
        --------
        >>> pd.Series([315, 108, 101, 32]).bf.chi2(p=[9, 3, 3, 1]).evidence()
        'positive for H0'
        """
        return goodness_of_fit(
            self._data, p, ddof=ddof, c=c, prior=prior, method=method, margins=margins
        )

    def binomial(
        self, p: float = 0.5, *, prior: Prior = UNIFORM, alternative: Alternative = "two-sided"
    ) -> BinomialBayesFactor:
        """`bf_from_binomial` on booleans or on 0 and 1. Missing values are dropped and counted.

        Returns
        -------
        BinomialBayesFactor

        References
        ----------
        Rastogi and Verma, Bayes factor: a calculus of evidence.

        Examples
        --------
        >>> round(pd.Series([True] * 15 + [False] * 10 + [None]).bf.binomial().bf01, 2)
        2.53
        """
        return outcomes.binomial(self._data, p, prior, alternative)

    def sequential(
        self,
        p: float = 0.5,
        *,
        prior: Prior = UNIFORM,
        alternative: Alternative = "two-sided",
        scale: GradingName = "kass-raftery",
    ) -> pd.DataFrame:
        """`binomial` after each outcome, in the order of the Series.

        Returns
        -------
        DataFrame
            A row for each outcome, with the columns of `BayesFactor.to_frame`.

        References
        ----------
        Rastogi and Verma, Bayes factor: a calculus of evidence.

        Examples
        --------
        >>> pd.Series([1, 1, 1]).bf.sequential()["bf10"].round(2).tolist()
        [1.0, 1.33, 2.0]
        """
        return outcomes.sequential(self._data, p, prior, alternative).to_frame(scale)

    def plot_sequential(
        self,
        p: float = 0.5,
        *,
        prior: Prior = UNIFORM,
        alternative: Alternative = "two-sided",
        scale: GradingName = "kass-raftery",
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw `sequential` over the bands of evidence.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> pd.Series([1, 0, 1, 1]).bf.plot_sequential().get_xlabel()
        'observations so far'
        """
        result = outcomes.sequential(self._data, p, prior, alternative)
        return curves.plot_sequence(ax, result.record, None, grading_named(scale))
