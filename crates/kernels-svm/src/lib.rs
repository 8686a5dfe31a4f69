//! Kernels, feature maps and support vector machines.
