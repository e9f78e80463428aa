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

  template <class Diagonal>
  struct Step {
    Descent descent;
    Diagonal d;

    KOKKOS_FORCEINLINE_FUNCTION Terms operator()(int i) const {
      const Residuals ofRow = descent.stepRow(i, d[i]);
      return {realTerm(ofRow.plain, ofRow.preconditioned), squareOf(ofRow.plain)};
    }
  };

  // Adds r'ᴴD r' and r'ᴴr' to the sums.
  template <class Piece>
  void step(Piece piece, double* sums) const {
    withDiagonal(diagonal,
                 [&](auto d) { piece.template addOverRows<2>(Step<decltype(d)>{*this, d}, sums); });
  }

  // What step() is going to give r' and p'.
  KOKKOS_FORCEINLINE_FUNCTION Scalar nextResidual(int i) const { return r[i] - alpha * q[i]; }
  Scalar nextDirection(int i) const {
    const Scalar residual = nextResidual(i);
    return (diagonal != nullptr ? diagonal[i] * residual : residual) + beta * p[i];
  }

  template <class Diagonal>
  struct Measure {
    Descent descent;
    Diagonal d;

    KOKKOS_FORCEINLINE_FUNCTION Terms operator()(int i) const {
      const Scalar residual = descent.nextResidual(i);
      return {realTerm(residual, d[i] * residual)};
    }
  };

  // Adds the r'ᴴD r' that step() is going to find.
  template <class Piece>
  void addNextMeasure(Piece piece, double* sum) const {
    withDiagonal(diagonal, [&](auto d) {
      piece.template addOverRows<1>(Measure<decltype(d)>{*this, d}, sum);
    });
  }

  // x' = x + α p,  p' = z + β p
  struct Turn {
    Descent descent;
    const Scalar* z;

    KOKKOS_FORCEINLINE_FUNCTION void operator()(int i) const {
      const Scalar direction = descent.p[i];
      descent.nextX[i] = descent.x[i] + descent.alpha * direction;
      descent.nextP[i] = z[i] + descent.beta * direction;
    }
  };
};

template <class Scalar, class Diagonal>
struct Curvatures {
  Diagonal d;
  const Scalar* r;
  const Scalar* p;
  const Scalar* q;

  KOKKOS_FORCEINLINE_FUNCTION Terms operator()(int i) const {
    const Scalar scaled = d[i] * q[i];
    return {realTerm(p[i], q[i]), realTerm(r[i], scaled), realTerm(q[i], scaled)};
  }
};

// Adds the real parts of pᴴq, rᴴD q and qᴴD q to the sums.
template <class Piece, class Scalar>
void addCurvatures(Piece piece, const Scalar* diagonal, const Scalar* r, const Scalar* p,
                   const Scalar* q, double* sums) {
  withDiagonal(diagonal, [&](auto d) {
    piece.template addOverRows<3>(Curvatures<Scalar, decltype(d)>{d, r, p, q}, sums);
  });
}

}  // namespace ESR::Kernels
