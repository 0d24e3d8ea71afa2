import numpy as np
import pytest
from scipy import stats

from onorbit.parts.sensors.noise import NoiseStream
from onorbit.parts.sensors.random_access import drift
from onorbit.parts.sensors.settings import NoiseKeys

STEP = 0.01


def sampled(noise, count, seed=0, name="a", columns=1):
    return NoiseStream(seed, name, STEP).channels([noise] * columns)(
        np.arange(count) * STEP, np.zeros((count, columns))
    )


def test_white_noise_is_normal_and_independent_across_ticks_axes_sensors_and_seeds():
    noise, count = NoiseKeys(mean=3, stddev=0.5), 100_000
    own = sampled(noise, count, columns=3)
    assert stats.kstest(own.ravel(), "norm", (3, 0.5)).pvalue > 0.01
    others = [sampled(noise, count, seed=1), sampled(noise, count, name="b"), np.roll(own, 1, 0), np.roll(own, 2, 0)]
    correlations = np.corrcoef(np.hstack([own, *others]).T)
    assert np.abs(correlations - np.eye(len(correlations))).max() < 4.5 / count**0.5


def test_a_bias_is_drawn_once_and_has_a_random_sign():
    biases = sampled(NoiseKeys(bias_mean=2, bias_stddev=0.1), 3, columns=4000)
    assert (biases == biases[0]).all()
    assert stats.kstest(np.abs(biases[0]), "norm", (2, 0.1)).pvalue > 0.01
    assert stats.binomtest(int((biases[0] > 0).sum()), 4000).pvalue > 0.01


@pytest.mark.parametrize("seconds", [0.0001, 0.004, 0.3, 1000, 1e12])
def test_a_dynamic_bias_obeys_the_gauss_markov_recursion(seconds):
    bias = sampled(NoiseKeys(dynamic_bias_stddev=0.2, dynamic_bias_correlation_time=seconds), 30_000)[:, 0]
    kicks = bias[1:] - np.exp(-STEP / seconds) * bias[:-1]
    spread = 0.2 * np.sqrt(-seconds / 2 * np.expm1(-2 * STEP / seconds))
    assert bias[0] == 0
    assert stats.kstest(kicks, "norm", (0, spread)).pvalue > 0.001
    assert abs(np.corrcoef(kicks[1:], kicks[:-1])[0, 1]) < 4 / len(kicks) ** 0.5


def test_drift_has_the_covariance_of_a_process_that_starts_at_zero():
    ticks = np.array([3, 50, 64, 130, 4090, 4096, 4110, 8192, 10**11])
    paths = np.array(
        [
            [drift(key, tick, 100.0) for tick in ticks]
            for key in np.random.default_rng(0).integers(2**63, size=3000, dtype="u8")
        ]
    )
    expected = np.exp(-abs(ticks[:, None] - ticks) / 100) - np.exp(-(ticks[:, None] + ticks) / 100)
    assert np.abs(paths.T @ paths / len(paths) - expected).max() < 4 * (2 / len(paths)) ** 0.5


def test_any_tick_gives_the_same_bits_alone_as_in_a_batch():
    noise = NoiseKeys(stddev=1, bias_stddev=1, dynamic_bias_stddev=1, dynamic_bias_correlation_time=30)
    batch, channels = sampled(noise, 9000, columns=2), NoiseStream(0, "a", STEP).channels([noise] * 2)
    for tick in np.random.default_rng(0).integers(9000, size=100):
        assert (channels([tick * STEP], np.zeros((1, 2))) == batch[tick]).all()


def test_precision_rounds_the_noisy_reading():
    noise = NoiseKeys(stddev=1, precision=0.5)
    read = sampled(noise, 100_000)
    assert (read % 0.5 == 0).all()
    assert read.var() == pytest.approx(noise._variance, rel=0.015)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_frame_gets_fresh_noise_in_each_value_and_one_bias(dtype):
    stream, frames = NoiseStream(0, "a", STEP), np.ones((3, 200, 300), dtype)
    for frame, time in zip(frames, (0.1, 0.1, 0.11), strict=True):
        stream.add_to_frame(NoiseKeys(stddev=0.1, bias_mean=0.5), time, frame)
    assert (frames[0] == frames[1]).all()
    assert abs(np.corrcoef(frames[1].ravel(), frames[2].ravel())[0, 1]) < 0.015
    assert frames.std(axis=(1, 2)) == pytest.approx(0.1, rel=0.015)
    assert abs(frames.mean(axis=(1, 2)) - 1) == pytest.approx(0.5, abs=0.002)
