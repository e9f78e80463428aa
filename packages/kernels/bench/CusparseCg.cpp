// Textbook CG with the fewest calls of cuSPARSE and cuBLAS. It leaves out the residual's norm.
#include <cublas_v2.h>
#include <cusparse.h>

#include <stdexcept>

#include "Solvers.hpp"

namespace ESR::Kernels::Bench {
namespace {

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

class CusparseCg final : public Solver {
 public:
  explicit CusparseCg(const System& system) : Solver(system), rows_(system.rows()) {
    check(cublasCreate(&blas_));
    check(cusparseCreate(&sparse_));
    check(cublasSetStream(blas_, Space().cuda_stream()));
    check(cusparseSetStream(sparse_, Space().cuda_stream()));
    check(cusparseCreateCsr(&matrix_, rows_, rows_, static_cast<std::int64_t>(system.values.size()),
                            system.starts.data(), system.columns.data(), system.values.data(),
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                            CUDA_R_64F));
    check(cusparseCreateDnVec(&input_, rows_, p_.data(), CUDA_R_64F));
    check(cusparseCreateDnVec(&output_, rows_, q_.data(), CUDA_R_64F));
    std::size_t bytes = 0;
    onProduct(cusparseSpMV_bufferSize, &bytes);
    room_ = Device::unsetArray<char, Space>("cuSPARSE", bytes);
    onProduct(cusparseSpMV_preprocess, room_.data());
  }

  CusparseCg(const CusparseCg&) = delete;
  CusparseCg& operator=(const CusparseCg&) = delete;

  ~CusparseCg() override {
    cusparseDestroyDnVec(input_);
    cusparseDestroyDnVec(output_);
    cusparseDestroySpMat(matrix_);
    cusparseDestroy(sparse_);
    cublasDestroy(blas_);
  }

  void start() override {
    Kokkos::deep_copy(x_, 0);
    Kokkos::deep_copy(r_, system_.b);
    rho_ = precondition();
    Kokkos::deep_copy(p_, q_);
  }

  void multiply() override { onProduct(cusparseSpMV, room_.data()); }

  void iterate() override {
    multiply();
    const double alpha = rho_ / dot(p_, q_);
    const double minusAlpha = -alpha;
    check(cublasDaxpy(blas_, rows_, &alpha, p_.data(), 1, x_.data(), 1));
    check(cublasDaxpy(blas_, rows_, &minusAlpha, q_.data(), 1, r_.data(), 1));
    const double before = std::exchange(rho_, precondition());
    const double beta = rho_ / before;
    check(cublasDgeam(blas_, CUBLAS_OP_N, CUBLAS_OP_N, rows_, 1, &beta, p_.data(), rows_, &one,
                      q_.data(), rows_, p_.data(), rows_));
  }

  std::string name() const override { return "cuSPARSE and cuBLAS"; }

 private:
  static constexpr double one = 1;
  static constexpr double zero = 0;

  template <class Call, class Last>
  void onProduct(const Call& call, Last* lastArgument) {
    check(call(sparse_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_, input_, &zero, output_,
               CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, lastArgument));
  }

  double dot(const Vector& a, const Vector& b) const {
    double sum = 0;
    check(cublasDdot(blas_, rows_, a.data(), 1, b.data(), 1, &sum));
    return sum;
  }

  // z takes the place of q. Returns rᵀz.
  double precondition() const {
    check(cublasDdgmm(blas_, CUBLAS_SIDE_LEFT, rows_, 1, r_.data(), rows_,
                      system_.inverseDiagonal.data(), 1, q_.data(), rows_));
    return dot(r_, q_);
  }

  int rows_;
  cublasHandle_t blas_ = nullptr;
  cusparseHandle_t sparse_ = nullptr;
  cusparseSpMatDescr_t matrix_ = nullptr;
  cusparseDnVecDescr_t input_ = nullptr;
  cusparseDnVecDescr_t output_ = nullptr;
  Device::Array<char, Space> room_;
  double rho_ = 0;
};

}  // namespace

std::unique_ptr<Solver> makeCusparseCg(const System& system) {
  return std::make_unique<CusparseCg>(system);
}

}  // namespace ESR::Kernels::Bench
