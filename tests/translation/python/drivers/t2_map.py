np.random.seed(1)
te = np.arange(1, 13) * 11.0
truth = np.random.uniform(60, 200, (3, 4, 2))
data = (1000 * np.exp(-te / truth[..., None]) + np.random.normal(0, 12, (3, 4, 2, 12))).astype(np.float32)
data[1, 1, :, 5] = np.nan
s0map, t2map, iterations = fit_volume(data, te, 150)
fitted = ~np.isnan(t2map)
print(np.count_nonzero(fitted), iterations, f"{t2map[fitted].mean(dtype=float):.6g} {s0map[0, 2, 1]:.6g}")
