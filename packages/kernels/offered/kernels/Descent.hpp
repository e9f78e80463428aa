// The loops of conjugate gradients over one piece. D is a diagonal, and null for the identity.
#pragma once

#include "kernels/Sweeps.hpp"

namespace ESR::Kernels {

// One column's vectors before and after a step, which may be the same memory.
template <class Scalar>
struct Descent {
  RealOf<Scalar> alpha;
  RealOf<Scalar> beta;
  const Scalar* diagonal;
  const Scalar* x;
  const Scalar* r;
  const Scalar* p;
  const Scalar* q;
  Scalar* nextX;
  Scalar* nextR;
  Scalar* nextP;

  struct Residuals {
    Scalar plain;
    Scalar preconditioned;
  };

  // x' = x + α p,  r' = r − α q,  p' = d r' + β p. Returns r' and d r'.
  KOKKOS_FORCEINLINE_FUNCTION Residuals stepRow(int i, Scalar d) const {
    const Scalar residual = r[i] - alpha * q[i];
    const Scalar z = d * residual;
    const Scalar direction = p[i];
    nextX[i] = x[i] + alpha * direction;
    nextR[i] = residual;
    nextP[i] = z + beta * direction;
    return {residual, z};
  }

  // Adds r'ᴴD r' and r'ᴴr' to the sums.
  void step(Chunk chunk, double* sums) const {
    withDiagonal(diagonal, [*this, chunk, sums](auto d) {
      double rz = 0;
      double rr = 0;
#pragma omp simd reduction(+ : rz, rr)
      for (int i = chunk.first; i < chunk.end; ++i) {
        const Residuals ofRow = stepRow(i, d[i]);
        rz += realTerm(ofRow.plain, ofRow.preconditioned);
        rr += squareOf(ofRow.plain);
      }
      sums[0] += rz;
      sums[1] += rr;
    });
  }

  // What step() is going to give r' and p'.
  Scalar nextResidual(int i) const { return r[i] - alpha * q[i]; }
  Scalar nextDirection(int i) const {
    const Scalar residual = nextResidual(i);
    return (diagonal != nullptr ? diagonal[i] * residual : residual) + beta * p[i];
  }

  // The r'ᴴD r' that step() is going to find.
  double nextMeasure(Chunk chunk) const {
    double rz = 0;
    for (int i = chunk.first; i < chunk.end; ++i) {
      const Scalar residual = r[i] - alpha * q[i];
      rz += realTerm(residual, diagonal != nullptr ? diagonal[i] * residual : residual);
    }
    return rz;
  }

  // x' = x + α p,  p' = z + β p
  void turn(Chunk chunk, const Scalar* z) const {
    const Descent own = *this;
#pragma omp simd
    for (int i = chunk.first; i < chunk.end; ++i) {
      const Scalar direction = own.p[i];
      own.nextX[i] = own.x[i] + own.alpha * direction;
      own.nextP[i] = z[i] + own.beta * direction;
    }
  }
};

// Adds the real parts of pᴴq, rᴴD q and qᴴD q to the sums.
template <class Scalar>
void addCurvatures(Chunk chunk, const Scalar* diagonal, const Scalar* r, const Scalar* p,
                   const Scalar* q, double* sums) {
  withDiagonal(diagonal, [=](auto d) {
    double pq = 0;
    double zq = 0;
    double qq = 0;
#pragma omp simd reduction(+ : pq, zq, qq)
    for (int i = chunk.first; i < chunk.end; ++i) {
      const Scalar scaled = d[i] * q[i];
      pq += realTerm(p[i], q[i]);
      zq += realTerm(r[i], scaled);
      qq += realTerm(q[i], scaled);
    }
    sums[0] += pq;
    sums[1] += zq;
    sums[2] += qq;
  });
}

}  // namespace ESR::Kernels
