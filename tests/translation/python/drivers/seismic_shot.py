courant2 = np.full((14, 20), 0.04, dtype=np.float32)
sponge = np.full((14, 20), 0.99, dtype=np.float32)
arg = (np.pi * 18 * (np.arange(60) * 0.001 - 0.02)) ** 2
gather = propagate(courant2, sponge, ((1 - 2 * arg) * np.exp(-arg)).astype("float32"), 9)
panel = velocity_scan(gather, (np.arange(20) - 9) * 10.0, np.arange(1400, 2600, 300), 0.001)
print(f"{gather[30, 8]:.5g} {panel.sum():.5g}", panel.argmax())
