#include "solver/ResidualUpdate.hpp"

#include "linalg/Compatibility.hpp"

namespace ESR {
namespace {

// The diagonal of no preconditioner, which costs no memory traffic.
struct Ones {
  double operator[](int /*row*/) const { return 1; }
};

// r' = r − α q, with r'ᵀD r' and r'ᵀr'. Reads 24 bytes a row and writes 8.
template <class Diagonal>
void subtractAndSum(const std::vector<RowRun>& chunks, const PerColumn& alphas, Diagonal d,
                    const Columns& qs, const Columns& rs, const Columns& nextRs, double* sums) {
  sumOverChunks("ESR::residual", chunks, sums, 2 * alphas.size(), [&](RowRun chunk, double* out) {
    for (int c = 0; c < widthOf(rs); ++c) {
      const double alpha = alphas[c];
      const double* q = columnOf(qs, c);
      const double* r = columnOf(rs, c);
      double* nextR = columnOf(nextRs, c);
      double rz = 0;
      double rr = 0;
      const int end = chunk.end();
#pragma omp simd reduction(+ : rz, rr)
      for (int i = chunk.first; i < end; ++i) {
        const double residual = r[i] - alpha * q[i];
        nextR[i] = residual;
        rz += residual * (d[i] * residual);
        rr += residual * residual;
      }
      *out++ = rz;
      *out++ = rr;
    }
  });
}

// x' = x + α p and p' = D s + β p. Reads 32 bytes a row and writes 16.
template <class Diagonal>
void advance(const std::vector<RowRun>& chunks, const PerColumn& alphas, const PerColumn& betas,
             Diagonal d, const Columns& sources, const Slot& now, const Slot& next) {
  sumOverChunks("ESR::direction", chunks, nullptr, 0, [&](RowRun chunk, double* /*out*/) {
    for (int c = 0; c < widthOf(sources); ++c) {
      const double alpha = alphas[c];
      const double beta = betas[c];
      const double* s = columnOf(sources, c);
      const double* x = columnOf(now.x, c);
      const double* p = columnOf(now.p, c);
      double* nextX = columnOf(next.x, c);
      double* nextP = columnOf(next.p, c);
      const int end = chunk.end();
#pragma omp simd
      for (int i = chunk.first; i < end; ++i) {
        const double direction = p[i];
        nextX[i] = x[i] + alpha * direction;
        nextP[i] = d[i] * s[i] + beta * direction;
      }
    }
  });
}

template <class Diagonal>
class FusedUpdate final : public ResidualUpdate {
 public:
  FusedUpdate(Diagonal diagonal, int rows) : diagonal_(diagonal), chunks_(chunksOf({{0, rows}})) {}

  void updateResidual(const PerColumn& alpha, const Columns& q, const Columns& r,
                      const Columns& nextR, double* sums) const override {
    subtractAndSum(chunks_, alpha, diagonal_, q, r, nextR, sums);
  }

  void updateDirection(const PerColumn& alpha, const PerColumn& beta, const Columns& /*q*/,
                       const Slot& now, const Slot& next) const override {
    advance(chunks_, alpha, beta, diagonal_, next.r, now, next);
  }

 private:
  Diagonal diagonal_;
  std::vector<RowRun> chunks_;
};

class GeneralUpdate final : public ResidualUpdate {
 public:
  GeneralUpdate(Teuchos::RCP<const Operator> op, Teuchos::RCP<const Map> map)
      : op_(std::move(op)), map_(std::move(map)), chunks_(chunksOf({{0, localRows(*map_)}})) {}

  void updateResidual(const PerColumn& alpha, const Columns& q, const Columns& r,
                      const Columns& nextR, double* sums) const override {
    PerColumn unpreconditioned(2 * alpha.size());
    subtractAndSum(chunks_, alpha, Ones{}, q, r, nextR, unpreconditioned.data());
    applyOperator(*op_, map_, nextR, q);
    const PerColumn rz = localDots(nextR, q, localRows(*map_));
    for (std::size_t c = 0; c < alpha.size(); ++c) {
      sums[2 * c] += rz[c];
      sums[2 * c + 1] += unpreconditioned[2 * c + 1];
    }
  }

  void updateDirection(const PerColumn& alpha, const PerColumn& beta, const Columns& q,
                       const Slot& now, const Slot& next) const override {
    advance(chunks_, alpha, beta, Ones{}, q, now, next);
  }

 private:
  Teuchos::RCP<const Operator> op_;
  Teuchos::RCP<const Map> map_;
  std::vector<RowRun> chunks_;
};

}  // namespace

std::unique_ptr<ResidualUpdate> ResidualUpdate::make(const Preconditioner& preconditioner,
                                                     const Teuchos::RCP<const Map>& map) {
  switch (preconditioner.kind) {
    case PreconditionerKind::Identity:
      return std::make_unique<FusedUpdate<Ones>>(Ones{}, localRows(*map));
    case PreconditionerKind::Diagonal:
      return std::make_unique<FusedUpdate<const double*>>((**preconditioner.diagonal).data(),
                                                          localRows(*map));
    default:
      return std::make_unique<GeneralUpdate>(preconditioner.op, map);
  }
}

}  // namespace ESR
