// Kernels for bare metal are scalar, and so have no bundles of vectors.
