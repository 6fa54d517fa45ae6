np.random.seed(3)
noisy = np.random.normal(35, 14, (24, 30))
noisy[4:11, 5:12] += 170
noisy[14:20, 18:27] += 150
smooth = median3(noisy.clip(0, 255).astype(np.uint8))
level = otsu(smooth)
labels, blobs = label(smooth, level)
print(level, labels.max(), smooth.sum())
for area, brightness in blobs:
    print(area, f"{brightness:.9g}")
