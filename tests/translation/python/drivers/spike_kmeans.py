np.random.seed(21)
X = np.random.normal(0, 1, (90, 4)) + (np.arange(90) % 3)[:, None] * 2.5
X = (X - X.mean(axis=0)) / X.std(axis=0)
centres = seed_centres(X, np.random.rand(3))
labels, inertia, laps = kmeans(X, centres)
print(f"{inertia:.9g} {silhouette(X, centres, labels):.9g}", laps, sorted(np.bincount(labels).tolist()))
