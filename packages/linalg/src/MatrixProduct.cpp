#include "linalg/MatrixProduct.hpp"

#include <cmath>
#include <utility>

#include "kernels/StripedMatrix.hpp"
#include "linalg/GlobalIds.hpp"

namespace ESR::ESR_INSTANCE {

struct MatrixProduct::Striped : Kernels::StripedMatrix<Scalar, Offset, Buffer, HostSpace> {
  using StripedMatrix::StripedMatrix;
};

MatrixProduct::~MatrixProduct() = default;

MatrixProduct::MatrixProduct(const Teuchos::RCP<const CrsMatrix>& matrix, const SharedComm& comm)
    : MatrixProduct(
          std::make_shared<RedundancyMap>(matrix, std::vector<int>(sizeOf(*comm)), 0, comm)) {}

MatrixProduct::MatrixProduct(std::shared_ptr<const RedundancyMap> map)
    : map_(std::move(map)),
      local_(map_->matrix()->getLocalMatrixHost()),
      rows_(localRows(*map_->matrix()->getRowMap())),
      inputRows_(localRows(*map_->matrix()->getColMap())),
      columns_(local_.graph.entries.data()),
      haloPlaces_(map_->haloColumns()),
      rowsSent_(countRows(map_->halo().sends)),
      halo_(map_->halo(), Tag::Halo),
      extra_(map_->extra(), Tag::ExtraCopies) {
  const Map& rowMap = *map_->matrix()->getRowMap();
  const Map& columnMap = *map_->matrix()->getColMap();
  if (!GlobalIds(columnMap).beginWith(GlobalIds(rowMap))) {
    inputRows_ = rows_;
    for (int column = 0; column < localRows(columnMap); ++column) {
      const int row = rowMap.getLocalElement(columnMap.getGlobalElement(column));
      placeOfColumn_.push_back(row >= 0 ? row : static_cast<int>(inputRows_++));
    }
    translated_.resize(local_.nnz());
    forEachRowOf(static_cast<int>(translated_.size()),
                 [&](int entry) { translated_[entry] = placeOfColumn_[columns_[entry]]; });
    columns_ = translated_.data();
    for (int& place : haloPlaces_) place = placeOfColumn_[place];
  }

  haloIsOneRun_ = !haloPlaces_.empty() &&
                  std::adjacent_find(haloPlaces_.begin(), haloPlaces_.end(),
                                     [](int a, int b) { return b != a + 1; }) == haloPlaces_.end();
  striped_ = std::make_unique<Striped>(compressedRows(), HostSpace().concurrency());
}

std::string MatrixProduct::formatName() const {
  return striped_->fastest().front()->name();
}

PerColumn MatrixProduct::sweep(const Columns& p, const Columns& q, const Work& work) {
  return sweepWith(striped_->fastest(), p, q, work);
}

void MatrixProduct::apply(const Columns& x, const Columns& y) {
  const OwnedColumns input(inputRows_, widthOf(x));
  copyRows(x, *input, rows_);
  sweepWith(striped_->inPlace(), *input, y, {});
}

PerColumn MatrixProduct::sweepWith(const Kernels::Formats<Scalar>& formats, const Columns& p,
                                   const Columns& q, const Work& work) {
  Kernels::ProductSweep<Scalar, HostSpace> product(formats, p, q, work);
  // Forming many rows twice costs more than a pass of their own.
  const bool foresee =
      work.foresee && keep_ == nullptr && 8 * rowsSent_ <= static_cast<std::size_t>(rows_);
  if (!foresee) product.formInput();

  Requests halo(map_->comm());
  Requests extra(map_->comm());
  const bool inPlace = haloIsOneRun_ && keep_ == nullptr && widthOf(p) == 1;
  Scalar* arrivals = inPlace ? p.data() + haloPlaces_.front() : startCopies(p, extra);
  foresee ? halo_.start(widthOf(p), work.foresee, nullptr, arrivals, halo)
          : halo_.start(p, arrivals, halo);
  PerColumn sums = product.run([&](bool wait) {
    if (!wait && !halo.test()) return false;
    halo.wait();
    if (!inPlace) placeHalo(arrivals, p);
    return true;
  });
  extra.wait();
  return sums;
}

Scalar* MatrixProduct::startCopies(const Columns& p, Requests& extra) {
  Buffer<Scalar>* kept = std::exchange(keep_, nullptr);
  const std::size_t haloValues = haloPlaces_.size() * widthOf(p);
  if (kept == nullptr) {
    arrivals_.resize(haloValues);
    return arrivals_.data();
  }
  kept->resize(haloValues + countRows(map_->extra().receives) * widthOf(p));
  extra_.start(p, kept->data() + haloValues, extra);
  return kept->data();
}

void MatrixProduct::sendCopies(const Columns& p, bool hasHalo) {
  if (keep_ == nullptr) return;
  Requests requests(map_->comm());
  Scalar* arrivals = startCopies(p, requests);
  if (!hasHalo) halo_.start(p, arrivals, requests);
  for (std::size_t i = 0; hasHalo && i < haloPlaces_.size(); ++i) {
    for (int c = 0; c < widthOf(p); ++c) *arrivals++ = p(haloPlaces_[i], c);
  }
  requests.wait();
}

void MatrixProduct::expect(double products) {
  constexpr double fewestThatCanPay = 10;
  if (mayCopy_ && products >= fewestThatCanPay && striped_->copyIfItPays(products, *mayCopy_))
    mayCopy_.reset();
}

void MatrixProduct::placeHalo(const Scalar* arrivals, const Columns& p) const {
  const std::size_t width = widthOf(p);
  forEachRunOf(static_cast<int>(haloPlaces_.size()), widthOf(p), [&](int c, int first, int end) {
    Scalar* column = columnOf(p, c);
    for (int i = first; i < end; ++i) column[haloPlaces_[i]] = arrivals[i * width + c];
  });
}

OwnedColumns MatrixProduct::withHalo(const Columns& x) {
  OwnedColumns extended(inputRows_, widthOf(x));
  copyRows(x, *extended, rows_);
  arrivals_.resize(haloPlaces_.size() * widthOf(x));
  Requests requests(map_->comm());
  halo_.start(*extended, arrivals_.data(), requests);
  requests.wait();
  placeHalo(arrivals_.data(), *extended);
  return extended;
}

template <class Weight>
void MatrixProduct::sumAbsolute(Scalar* y, Weight weight) const {
  const auto* starts = local_.graph.row_map.data();
  const Scalar* values = compressedRows().values;
  forEachRowOf(rows_, [&](int row) {
    double sum = 0;
    for (auto entry = starts[row]; entry < starts[row + 1]; ++entry)
      sum += absolute(values[entry]) * weight(row, columns_[entry]);
    y[row] = sum;
  });
}

void MatrixProduct::applyAbsolute(const Columns& x, const Columns& y, Entries entries) {
  const OwnedColumns input = withHalo(x);
  for (int c = 0; c < widthOf(x); ++c) {
    sumAbsolute(columnOf(y, c), [entries, values = columnOf(*input, c)](int row, int column) {
      return entries == Entries::OffDiagonal && column == row ? 0 : absolute(values[column]);
    });
  }
}

OwnedColumns MatrixProduct::rowSizes() {
  OwnedColumns sizes(rows_, 1);
  sumAbsolute((*sizes).data(), [](int /*row*/, int /*column*/) { return 1.0; });
  return sizes;
}

OwnedColumns MatrixProduct::diagonalSizes() {
  OwnedColumns sizes = diagonal();
  forEachRowOf(rows_, [&](int row) { sizes(row, 0) = absolute(sizes(row, 0)); });
  return sizes;
}

OwnedColumns MatrixProduct::diagonal() const {
  OwnedColumns entries(rows_, 1);
  const Rows matrix = compressedRows();
  forEachRowOf(rows_, [&](int row) { entries(row, 0) = matrix.at(row, row); });
  return entries;
}

std::vector<Scalar> MatrixProduct::spreadToColumns(const Columns& x) {
  const OwnedColumns input = withHalo(x);
  std::vector<Scalar> values(localRows(*map_->matrix()->getColMap()));
  forEachRowOf(static_cast<int>(values.size()), [&](int column) {
    values[column] = input(placeOfColumn_.empty() ? column : placeOfColumn_[column], 0);
  });
  return values;
}

}  // namespace ESR::ESR_INSTANCE
