import os
import signal
import socket

import numpy as np
import pytest

from sandbox.records import Limits
from sandbox.runner import Sandbox

pytestmark = pytest.mark.anyio

IMPORTS = """
import statsmodels.api as sm, statsmodels.formula.api as smf
from scipy import cluster, interpolate, optimize, signal, spatial, stats
X, high = df[['x']], df.x >= 24
monthly = df.set_index('month').sales
"""
# y is 2x + 1, sales are 100 + x and a yearly wave, and the teams split x in halves.
WORK = [
    ("stats.linregress(df.x, df.y).slope", 2),
    ("stats.shapiro([1, 2, 4]).statistic", 27 / 28),
    ("stats.ttest_1samp([1, 2, 3], 0).statistic", 12**0.5),
    ("stats.chi2_contingency([[10, 20], [20, 10]], correction=False).statistic", 20 / 3),
    ("stats.mannwhitneyu([1, 2, 3], [4, 5, 6]).pvalue", 0.1),
    ("stats.kruskal([1, 2], [3, 4]).statistic + stats.norm.ppf(0.5)", 2.4),
    ("stats.tukey_hsd([1, 2, 3], [4, 5, 6]).statistic[1, 0]", 3),
    ("stats.bootstrap([df.x], np.mean, n_resamples=200).confidence_interval.low < 23.5", True),
    ("stats.qmc.Sobol(2, scramble=False).random(2)[1, 0]", 0.5),
    ("optimize.curve_fit(lambda x, a, b: a * x + b, df.x, df.y)[0]", [2, 1]),
    ("optimize.minimize(lambda v: (v[0] - 3) ** 2, [0]).x[0]", 3),
    ("optimize.linprog([-1, -2], A_ub=[[1, 1]], b_ub=[4]).fun", -8),
    ("optimize.milp([-1], integrality=[1], bounds=optimize.Bounds(0, 2.5)).x[0]", 2),
    ("interpolate.CubicSpline(df.x, df.y)(1.5)", 4),
    ("signal.find_peaks(signal.detrend(df.sales))[0]", [3, 15, 27, 39]),
    ("spatial.KDTree(X).query([[7.2]], workers=-1)[1]", [7]),
    ("spatial.ConvexHull([[0, 0], [0, 2], [2, 0], [2, 2]]).volume", 4),
    ("cluster.hierarchy.fcluster(cluster.hierarchy.linkage([[0], [1], [9]]), 2, 'maxclust')", [1, 1, 2]),
    ("sm.OLS(df.y, sm.add_constant(X)).fit().params.tolist()", [1, 2]),
    ("smf.ols('np.log(np.exp(y)) ~ x + C(team)', df).fit().params['x']", 2),
    ("def half(v): return v / 2\nsmf.ols('y ~ half(Q(\"x\"))', df).fit().params.iloc[1]", 4),
    ("sm.stats.anova_lm(smf.ols('x ~ team', df).fit(), typ=2).sum_sq['team']", 6912),
    ("'R-squared' in str(smf.ols('sales ~ x', df).fit(cov_type='HC3').summary())", True),
    ("smf.logit('odd ~ 1', df.assign(odd=df.x % 2)).fit(disp=0).predict()[0]", 0.5),
    ("smf.glm('x ~ 1', df, family=sm.families.Poisson()).fit().predict()[0]", 23.5),
    ("smf.mixedlm('x ~ 1', df, groups='team').fit().fe_params.iloc[0]", 23.5),
    ("sm.tsa.ARIMA(monthly, order=(0, 1, 0)).fit().get_forecast(2).predicted_mean.iloc[1]", 142),
    ("sm.tsa.SARIMAX(monthly, order=(1, 1, 0)).fit(disp=0).get_forecast(3).conf_int().shape", [3, 2]),
    (
        "from statsmodels.tsa.holtwinters import ExponentialSmoothing as Smoothing\n"
        "round(Smoothing(monthly, trend='add', seasonal='add').fit().forecast(1).iloc[0])",
        148,
    ),
    (
        "from statsmodels.tsa.exponential_smoothing.ets import ETSModel\n"
        "fit = ETSModel(monthly, trend='add', seasonal='add', seasonal_periods=12).fit(disp=0)\n"
        "round(fit.get_prediction(48, 48).summary_frame()['mean'].iloc[0])",
        148,
    ),
    ("sm.tsa.seasonal_decompose(monthly).seasonal.max()", 10),
    ("round(sm.tsa.STL(monthly).fit().trend.iloc[24])", 124),
    ("sm.tsa.adfuller(np.random.normal(size=200))[1] < 0.01", True),
    ("sm.stats.multicomp.pairwise_tukeyhsd(df.x, df.team).meandiffs[0]", 24),
    ("sm.stats.proportions_ztest([60, 40], [100, 100])[0]", 8**0.5),
    ("sm.stats.multipletests([0.01, 0.02], method='bonferroni')[1]", [0.02, 0.04]),
    (
        "from statsmodels.stats.power import TTestIndPower\n"
        "round(TTestIndPower().solve_power(0.5, None, 0.05, 0.8))",
        64,
    ),
    ("from sklearn.linear_model import LinearRegression as L\nL(n_jobs=-1).fit(X, df.y).coef_", [2]),
    ("from sklearn.tree import DecisionTreeClassifier as T\nT().fit(X, high).tree_.threshold[0]", 23.5),
    ("from sklearn.ensemble import RandomForestClassifier as F\nF(n_jobs=-1).fit(X, high).score(X, high)", 1),
    ("from sklearn.ensemble import HistGradientBoostingClassifier as H\nH().fit(X, high).score(X, high)", 1),
    (
        "from sklearn.cluster import KMeans\nsorted(KMeans(2).fit([[0], [2], [9]]).cluster_centers_.flat)",
        [1, 9],
    ),
    (
        "from sklearn import linear_model, model_selection, pipeline, preprocessing\n"
        "model = pipeline.make_pipeline(preprocessing.StandardScaler(), linear_model.Ridge())\n"
        "grid = model_selection.GridSearchCV(model, {'ridge__alpha': [0.1, 9]}, n_jobs=4).fit(X, df.y)\n"
        "grid.best_params_['ridge__alpha']",
        0.1,
    ),
    ("from sklearn.metrics import f1_score, silhouette_score\nf1_score([1, 1, 0], [1, 0, 1])", 0.5),
    ("from sklearn.impute import SimpleImputer\nSimpleImputer().fit_transform([[1], [np.nan], [3]])[1]", [2]),
    ("from sklearn.decomposition import PCA\nPCA(1).fit(df[['x', 'y']]).explained_variance_ratio_", [1]),
    (
        "from sklearn.neighbors import KNeighborsRegressor as K\nK(3, n_jobs=-1).fit(X, df.y).predict(X)[5]",
        11,
    ),
    ("from sklearn.svm import SVC\nSVC(kernel='linear').fit(X, high).score(X, high)", 1),
    (
        "from sklearn.feature_extraction.text import TfidfVectorizer as V\n"
        "len(V(stop_words='english').fit(['the late parcel', 'a late refund']).vocabulary_)",
        3,
    ),
    ("import joblib\njoblib.Parallel(2, prefer='threads')(joblib.delayed(abs)(n) for n in (-1, -2))", [1, 2]),
    (
        "import threadpoolctl\nwith threadpoolctl.threadpool_limits(1):\n"
        "    result = np.ones(3) @ np.ones(3)",
        3,
    ),
]


@pytest.fixture(scope="module")
def sales(write_table):
    x = np.arange(48)
    return write_table(
        {
            "x": x,
            "y": 2 * x + 1,
            "team": ["a"] * 24 + ["b"] * 24,
            "month": np.arange("2020-01", "2024-01", dtype="datetime64[M]").astype("datetime64[D]"),
            "sales": 100 + x + 10 * np.sin(x * np.pi / 6),
        }
    )


@pytest.mark.parametrize(("code", "expected"), WORK)
async def test_an_analysts_work_needs_no_forbidden_call(each_mode, sales, code, expected):
    result = await each_mode.run("pandas", IMPORTS + code, [sales])
    assert result.failure is None
    assert result.value == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("df.x.corr(df.y ** 3, method='spearman')", 1),
        ("df.x.corr(-df.y, method='kendall')", -1),
        ("(df.x ** 2).mask(df.x == 5).interpolate(method='cubic')[5]", 25),
        ("df.x.rolling(3, win_type='triang').mean()[5]", 4),
        ("try:\n    result = df.x.corr(df.y, method='kendall')\nexcept:\n    result = 0", 1),
    ],
)
async def test_pandas_finds_scipy_though_the_program_names_no_library(each_mode, sales, code, expected):
    result = await each_mode.run("pandas", code, [sales])
    assert (result.failure, result.value) == (None, pytest.approx(expected))


@pytest.mark.parametrize(
    ("code", "row"),
    [
        ("stats.shapiro([1, 2, 4])", {"statistic": 27 / 28, "pvalue": 0.6369}),
        ("stats.ttest_1samp([1, 2, 3], 0)", {"statistic": 12**0.5, "pvalue": 0.07418, "df": 2}),
        ("stats.pearsonr([1, 2, 3], [1, 3, 2])", {"statistic": 0.5, "pvalue": 2 / 3}),
        ("stats.binomtest(3, 3)", {"statistic": 1, "pvalue": 0.25, "k": 3, "n": 3}),
        ("stats.binomtest(0, 1).proportion_ci()", {"low": 0, "high": 0.975}),
        ("optimize.minimize_scalar(lambda v: (v - 3) ** 2 + 1)", {"x": 3, "fun": 1}),
        ("sm.stats.mcnemar([[5, 0], [3, 5]])", {"statistic": 0, "pvalue": 0.25}),
        ("sm.stats.anova_oneway([[1, 2, 3], [4, 5, 6]], use_var='equal')", {"statistic": 13.5}),
        ("sm.stats.multicomp.pairwise_tukeyhsd(df.x, df.team)", {"meandiff": 24}),
        ("sm.tsa.ARIMA(monthly, order=(0, 1, 0)).fit().get_forecast(1)", {"mean": 142}),
        ("sm.tsa.seasonal_decompose(monthly)", {"observed": 100, "seasonal": 0}),
    ],
)
async def test_a_result_object_is_a_table_of_its_named_figures(sandbox, sales, code, row):
    result = await sandbox.run("pandas", IMPORTS + code, [sales])
    assert (result.failure, result.type) == (None, "table")
    first = dict(zip(result.value["columns"], result.value["rows"][0], strict=True))
    assert {name: first.get(name, first) for name in row} == pytest.approx(row, rel=1e-3, abs=1e-9)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from sklearn.metrics import confusion_matrix as m\nm([0, 1, 1], [0, 1, 0])", [[1, 0], [1, 1]]),
        ("from scipy import sparse\nsparse.eye(2).tocsr()", [[1, 0], [0, 1]]),
        ("from scipy import sparse\nsparse.eye(2).todense()", [[1, 0], [0, 1]]),
        ("np.ma.masked_less([1, 5], 2)", [None, 5]),
        ("from scipy import stats\n[stats.fisher_exact([[1, 1], [1, 1]])]", [{"statistic": 1, "pvalue": 1}]),
    ],
)
async def test_arrays_and_results_in_a_list_are_plain_data(sandbox, code, expected):
    assert (await sandbox.run("pandas", code, [])).value == expected


async def test_a_fitted_model_and_a_missing_library_say_what_to_write(each_mode, sales):
    fitted = await each_mode.run("pandas", IMPORTS + "smf.ols('y ~ x', df).fit()", [sales])
    assert ".params" in fitted.failure.message
    missing = await each_mode.run("pandas", "import openpyxl", [])
    assert "scipy, statsmodels, scikit-learn" in missing.failure.message


@pytest.mark.parametrize(
    "code",
    [
        "[np.random.default_rng().random() for _ in range(2)]",
        "from scipy import stats\n[*stats.norm.rvs(size=2), *stats.qmc.Halton(2).random(1)[0]]",
        "from sklearn.model_selection import train_test_split\ntrain_test_split(range(99))[1]",
    ],
)
async def test_chance_falls_alike_in_every_run(sandbox, seccomp_only, code):
    first, *others = [(await each.run("pandas", code, [])).value for each in (sandbox, sandbox, seccomp_only)]
    assert len(set(first)) == len(first) > 1
    assert others == [first, first]


async def test_a_run_with_the_libraries_is_confined_like_any_other(each_mode, tmp_path):
    (file := tmp_path / "private").write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for attempt in [
            f"open({str(file)!r}).read()",
            f"open({pytest.__file__!r}).read()",
            f"joblib.dump(1, {str(tmp_path / 'new')!r})",
            f"socket.socket().connect({listener.getsockname()})",
            "os.fork()",
            "import threading; threading.Thread(target=int).start()",
        ]:
            result = await each_mode.run("pandas", f"import joblib, os, socket\n{attempt}\n1", [])
            assert result.failure.exception in ("PermissionError", "RuntimeError"), attempt
    assert list(tmp_path.iterdir()) == [file]
    assert (await each_mode.run("pandas", "import os, sklearn\nlen(os.environ)", [])).value == 0


async def test_the_libraries_are_loaded_at_first_need_and_again_after_a_death(sales):
    unconfined = Sandbox(Limits(memory_mib=512), allow_unisolated=True, modes=[])
    await unconfined.start()
    try:
        plain = "df.corr(numeric_only=True), df.describe()\nimport sys\n'scipy' in sys.modules"
        assert (await unconfined.run("pandas", plain, [sales])).value is False
        assert unconfined._statistics_parent.pid is None
        with_scipy = "import os, scipy\nos.getppid()"
        first = (await unconfined.run("pandas", with_scipy, [])).value
        assert first == unconfined._statistics_parent.pid
        assert (await unconfined.run("pandas", plain, [sales])).value is False
        os.kill(first, signal.SIGKILL)
        second = (await unconfined.run("pandas", with_scipy, [])).value
        assert first != second == unconfined._statistics_parent.pid
    finally:
        await unconfined.close()
    with pytest.raises(ProcessLookupError):
        os.kill(second, 0)


async def test_code_that_exits_as_if_it_wanted_the_libraries_fails(sandbox):
    result = await sandbox.run("pandas", "import os\nos._exit(75)", [])
    assert "ended its process" in result.failure.message
