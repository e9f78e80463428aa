#pragma once

#include <gtest/gtest.h>

#include <complex>

namespace ESR::Test {

// nvcc would compile the rows' work for the device too, which has no std::complex.
#ifdef __CUDACC__
using HostScalars = testing::Types<float, double>;
#else
using HostScalars = testing::Types<float, double, std::complex<double> >;
#endif

}  // namespace ESR::Test
