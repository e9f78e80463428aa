// The product with a CrsMatrix. It does its own halo exchange, which overlaps the interior rows and
// can carry the redundant copies.
#pragma once

#include <memory>
#include <optional>

#include "ESR_RedundancyMap.hpp"
#include "kernels/CompressedRows.hpp"
#include "kernels/PrivateFormat.hpp"
#include "linalg/Product.hpp"
#include "linalg/Shipment.hpp"

namespace ESR::ESR_INSTANCE {

using RedundancyMap = BasicRedundancyMap<Scalar>;

class MatrixProduct final : public Product {
 public:
  explicit MatrixProduct(std::shared_ptr<const RedundancyMap> map);
  // Without redundancy.
  MatrixProduct(const Teuchos::RCP<const CrsMatrix>& matrix, const SharedComm& comm);
  MatrixProduct(const MatrixProduct&) = delete;
  MatrixProduct& operator=(const MatrixProduct&) = delete;

  int rows() const override { return rows_; }
  std::size_t inputRows() const override { return inputRows_; }
  PerColumn sweep(const Columns& p, const Columns& q, const Work& work) override;
  void apply(const Columns& x, const Columns& y) override;
  void sendCopies(const Columns& p, bool hasHalo) override;
  void applyAbsolute(const Columns& x, const Columns& y, Entries entries) override;
  OwnedColumns rowSizes() override;
  OwnedColumns diagonalSizes() override;
  OwnedColumns diagonal() const;

  // Lets the product switch to a private format, once it expects enough products for the copy to
  // pay. The matrix's values must not change from here on.
  void allowPrivateCopy(Kernels::Symmetry symmetry) { mayCopy_ = symmetry; }
  void expect(double products) override;
  std::string formatName() const;  // of the first thread's rows

  // The next product also sends the extra copies, and leaves all that arrives in `copies`.
  void keepNextInput(Buffer<Scalar>& copies) { keep_ = &copies; }

  // Collective: for each of the matrix's local columns, the entry of x's first column there.
  std::vector<Scalar> spreadToColumns(const Columns& x);

  const RedundancyMap& map() const { return *map_; }

 private:
  using Offset = CrsMatrix::local_matrix_host_type::size_type;
  using Rows = Kernels::CompressedRows<Scalar, Offset>;
  // Its formats and the halo's way to them, in HostProduct.cpp or DeviceProduct.cpp.
  class Multiplier;

  void beginMultiplying();
  // Where the halo is to arrive. Starts the extra copies too, if they are wanted.
  Scalar* startCopies(const Columns& p, Requests& extra);
  // Whether it has decided for good.
  bool copyIfItPays(double products, Kernels::Symmetry symmetry);
  // y_i = Σ_j |a_ij| weight(i, j)
  template <class Weight>
  void sumAbsolute(Scalar* y, Weight weight) const;
  void placeHalo(const Scalar* arrivals, const Columns& p) const;
  OwnedColumns withHalo(const Columns& x);

  std::shared_ptr<const RedundancyMap> map_;
  int rows_;
  CrsMatrix::local_matrix_host_type arrays_;
  Rows onHost_;
  std::size_t inputRows_;
  // Empty if the matrix's columns begin with its rows, as they mostly do. Otherwise, where each
  // column is in p, and the entries' columns translated by that.
  std::vector<int> placeOfColumn_;
  Buffer<int> translated_;
  std::vector<int> haloPlaces_;
  std::shared_ptr<Multiplier> multiplier_;
  std::optional<Kernels::Symmetry> mayCopy_;
  Shipment halo_;
  Shipment extra_;
  Buffer<Scalar> arrivals_;
  Buffer<Scalar>* keep_ = nullptr;
};

}  // namespace ESR::ESR_INSTANCE
