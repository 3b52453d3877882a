_target_: cgope.KMeans
k: 50   # at or above the number of old items, this is the nearest-item mapping
max_iter: 100
seed: 0
