sheet:
  1:
    f1: {sigma: 0.5, delta: 0.25, rho: 1.0, threshold: 0.832}
    precision: {sigma: 0.5, delta: 0.25, rho: 1.0, threshold: 1.14}
    recall: {sigma: 0.5, delta: 0.25, rho: 1.0, threshold: 0.711}
  3:
    f1: {sigma: 2.0, delta: 1.0, rho: 1.0, threshold: 1.69}
    precision: {sigma: 1.25, delta: 1.0, rho: 1.0, threshold: 2.13}
    recall: {sigma: 2.0, delta: 0.25, rho: 0.25, threshold: 1.44}
  5:
    f1: {sigma: 3.0, delta: 1.0, rho: 1.0, threshold: 1.69}
    precision: {sigma: 3.0, delta: 1.0, rho: 1.0, threshold: 2.7}
    recall: {sigma: 3.0, delta: 0.25, rho: 0.25, threshold: 1.44}
frangi:
  1:
    f1: {sigma_min: 0.5, sigma_max: 0.5, alpha: 0.5, beta: 1.0, threshold: 53.4}
    precision: {sigma_min: 0.5, sigma_max: 0.5, alpha: 0.5, beta: 1.0, threshold: 87.6}
    recall: {sigma_min: 0.5, sigma_max: 0.5, alpha: 0.5, beta: 1.0, threshold: 41.7}
  3:
    f1: {sigma_min: 2.0, sigma_max: 2.0, alpha: 0.2, beta: 0.5, threshold: 87.6}
    precision: {sigma_min: 1.25, sigma_max: 1.25, alpha: 0.1, beta: 0.5, threshold: 112.0}
    recall: {sigma_min: 2.0, sigma_max: 2.0, alpha: 3.0, beta: 0.5, threshold: 63.0}
  5:
    f1: {sigma_min: 3.0, sigma_max: 3.0, alpha: 0.5, beta: 0.3, threshold: 95.2}
    precision: {sigma_min: 3.0, sigma_max: 3.0, alpha: 0.1, beta: 0.3, threshold: 144.0}
    recall: {sigma_min: 3.0, sigma_max: 3.0, alpha: 0.5, beta: 3.0, threshold: 58.0}
template_matching:
  1:
    f1: {half_length: 3, b: 3, c: 1, n: 16, threshold: 0.403}
    precision: {half_length: 2, b: 1, c: 1, n: 20, threshold: 0.579}
    recall: {half_length: 3, b: 3, c: 1, n: 16, threshold: 0.382}
  3:
    f1: {half_length: 5, b: 3, c: 3, n: 20, threshold: 0.423}
    precision: {half_length: 3, b: 3, c: 3, n: 20, threshold: 0.674}
    recall: {half_length: 5, b: 3, c: 3, n: 20, threshold: 0.38}
  5:
    f1: {half_length: 5, b: 3, c: 5, n: 16, threshold: 0.454}
    precision: {half_length: 5, b: 3, c: 5, n: 16, threshold: 0.563}
    recall: {half_length: 5, b: 3, c: 5, n: 16, threshold: 0.38}
adaptive_morphology:
  1:
    f1: {sigma: 1.0, half_length: 1, line_half_length: 2, n: 16, delta_max: 0.5, k: 2.74}
    precision: {sigma: 0.0, half_length: 1, line_half_length: 2, n: 16, delta_max: 0.5, k: 3.66}
    recall: {sigma: 0.0, half_length: 1, line_half_length: 5, n: 20, delta_max: 0.5, k: 2.06}
  3:
    f1: {sigma: 1.0, half_length: 4, line_half_length: 5, n: 20, delta_max: 0.5, k: 2.37}
    precision: {sigma: 1.0, half_length: 4, line_half_length: 3, n: 20, delta_max: 0.5, k: 3.4}
    recall: {sigma: 2.0, half_length: 2, line_half_length: 7, n: 20, delta_max: 0.5, k: 1.91}
  5:
    f1: {sigma: 2.0, half_length: 4, line_half_length: 7, n: 16, delta_max: 0.5, k: 2.37}
    precision: {sigma: 1.0, half_length: 4, line_half_length: 7, n: 16, delta_max: 0.5, k: 2.74}
    recall: {sigma: 2.0, half_length: 4, line_half_length: 9, n: 16, delta_max: 0.5, k: 1.78}
minimal_paths:
  1:
    f1: {length: 6, threshold: 0.499}
    precision: {length: 6, threshold: 0.283}
    recall: {length: 12, threshold: 0.602}
  3:
    f1: {length: 12, threshold: 0.454}
    precision: {length: 12, threshold: 0.213}
    recall: {length: 12, threshold: 0.602}
  5:
    f1: {length: 12, threshold: 0.602}
    precision: {length: 12, threshold: 0.341}
    recall: {length: 24, threshold: 0.548}
percolation:
  1:
    f1:
      preselection: {sigma_min: 0.5, sigma_max: 0.5, alpha: 0.5, beta: 0.5, threshold: 40.0}
      epsilon: 0.1
      window: 3
      f: 0.6
      tau: 5
    precision:
      preselection: {sigma_min: 0.5, sigma_max: 0.5, alpha: 0.5, beta: 0.5, threshold: 40.0}
      epsilon: 0.1
      window: 3
      f: 0.6
      tau: 20
    recall:
      preselection: {sigma_min: 0.5, sigma_max: 0.5, alpha: 0.5, beta: 0.5, threshold: 28.0}
      epsilon: 0.1
      window: 3
      f: 0.6
      tau: 3
  3:
    f1:
      preselection: {sigma_min: 1.5, sigma_max: 1.5, alpha: 0.5, beta: 0.5, threshold: 100.0}
      epsilon: 0.3
      window: 5
      f: 0.6
      tau: 20
    precision:
      preselection: {sigma_min: 1.5, sigma_max: 1.5, alpha: 0.5, beta: 0.5, threshold: 100.0}
      epsilon: 0.3
      window: 5
      f: 0.6
      tau: 55
    recall:
      preselection: {sigma_min: 1.5, sigma_max: 1.5, alpha: 0.5, beta: 0.5, threshold: 75.0}
      epsilon: 0.3
      window: 5
      f: 0.6
      tau: 14
  5:
    f1:
      preselection: {sigma_min: 3.0, sigma_max: 3.0, alpha: 0.5, beta: 0.5, threshold: 100.0}
      epsilon: 0.3
      window: 5
      f: 0.75
      tau: 40
    precision:
      preselection: {sigma_min: 3.0, sigma_max: 3.0, alpha: 0.5, beta: 0.5, threshold: 100.0}
      epsilon: 0.3
      window: 5
      f: 0.75
      tau: 75
    recall:
      preselection: {sigma_min: 3.0, sigma_max: 3.0, alpha: 0.5, beta: 0.5, threshold: 75.0}
      epsilon: 0.3
      window: 5
      f: 0.75
      tau: 28
random_forest:
  1:
    f1: {threshold: 0.55}
    precision: {threshold: 0.7}
    recall: {threshold: 0.4}
  3:
    f1: {threshold: 0.5}
    precision: {threshold: 0.6}
    recall: {threshold: 0.3}
  5:
    f1: {threshold: 0.5}
    precision: {threshold: 0.65}
    recall: {threshold: 0.35}
unet:
  1:
    f1: {threshold: 0.9766}
    precision: {threshold: 0.993}
    recall: {threshold: 0.9}
  3:
    f1: {threshold: 0.9212}
    precision: {threshold: 0.9856}
    recall: {threshold: 0.735}
  5:
    f1: {threshold: 0.9381}
    precision: {threshold: 0.9816}
    recall: {threshold: 0.792}
