#include "linalg/MatrixProduct.hpp"

#include <cmath>
#include <utility>

#include "linalg/Compatibility.hpp"

namespace ESR {
namespace {

bool columnsBeginWithRows(const Map& rows, const Map& columns) {
  if (localRows(columns) < localRows(rows)) return false;
  for (int i = 0; i < localRows(rows); ++i) {
    if (columns.getGlobalElement(i) != rows.getGlobalElement(i)) return false;
  }
  return true;
}

}  // namespace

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
      halo_(map_->halo(), Tag::Halo),
      extra_(map_->extra(), Tag::ExtraCopies) {
  const Map& rowMap = *map_->matrix()->getRowMap();
  const Map& columnMap = *map_->matrix()->getColMap();
  if (!columnsBeginWithRows(rowMap, columnMap)) {
    inputRows_ = rows_;
    for (int column = 0; column < localRows(columnMap); ++column) {
      const int row = rowMap.getLocalElement(columnMap.getGlobalElement(column));
      placeOfColumn_.push_back(row >= 0 ? row : static_cast<int>(inputRows_++));
    }
    translated_.resize(local_.nnz());
    std::transform(columns_, columns_ + translated_.size(), translated_.begin(),
                   [&](int column) { return placeOfColumn_[column]; });
    columns_ = translated_.data();
    for (int& place : haloPlaces_) place = placeOfColumn_[place];
  }

  haloIsOneRun_ = !haloPlaces_.empty() &&
                  std::adjacent_find(haloPlaces_.begin(), haloPlaces_.end(),
                                     [](int a, int b) { return b != a + 1; }) == haloPlaces_.end();

  std::vector<RowRun> interior;
  std::vector<RowRun> boundary;
  const auto* starts = local_.graph.row_map.data();
  for (int row = 0; row < rows_; ++row) {
    const bool needsHalo = std::any_of(columns_ + starts[row], columns_ + starts[row + 1],
                                       [&](int column) { return column >= rows_; });
    appendRow(needsHalo ? boundary : interior, row);
  }
  for (const RowRun& run : interior) Kernels::appendChunks(interior_, run.first, run.end());
  for (const RowRun& run : boundary) Kernels::appendChunks(boundary_, run.first, run.end());
}

void MatrixProduct::applyAndDot(const Columns& p, const Columns& q, double* dots) {
  Buffer<double>* kept = std::exchange(keep_, nullptr);
  Buffer<double>& arrivals = kept != nullptr ? *kept : arrivals_;
  const std::size_t haloValues = haloPlaces_.size() * widthOf(p);
  const std::size_t extraValues = countRows(map_->extra().receives) * widthOf(p);
  arrivals.resize(haloValues + (kept != nullptr ? extraValues : 0));

  Requests halo(map_->comm());
  Requests extra(map_->comm());
  const bool inPlace = haloIsOneRun_ && kept == nullptr && widthOf(p) == 1;
  halo_.start(p, inPlace ? p.data() + haloPlaces_.front() : arrivals.data(), halo);
  if (kept != nullptr) extra_.start(p, arrivals.data() + haloValues, extra);
  bands_ ? bands_->multiply(p, q, dots)
         : Kernels::multiply<HostSpace>(compressedRows(), interior_, p, q, dots);
  halo.wait();
  if (!inPlace) placeHalo(arrivals.data(), p);
  bands_ ? bands_->addRest(p, q, dots)
         : Kernels::multiply<HostSpace>(compressedRows(), boundary_, p, q, dots);
  extra.wait();
}

void MatrixProduct::expect(double products) {
  // The copy takes as long as 8 products, and halves the time of each.
  constexpr double productsThatPayForCopy = 20;
  if (products < productsThatPayForCopy || !std::exchange(mayCopy_, false)) return;
  bands_ = Bands::from(compressedRows());
}

void MatrixProduct::placeHalo(const double* arrivals, const Columns& p) const {
  const std::size_t width = widthOf(p);
  for (std::size_t c = 0; c < width; ++c) {
    double* column = columnOf(p, static_cast<int>(c));
    for (std::size_t i = 0; i < haloPlaces_.size(); ++i)
      column[haloPlaces_[i]] = arrivals[i * width + c];
  }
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
void MatrixProduct::sumAbsolute(double* y, Weight weight) const {
  const auto* starts = local_.graph.row_map.data();
  const double* values = local_.values.data();
  for (int row = 0; row < rows_; ++row) {
    double sum = 0;
    for (auto entry = starts[row]; entry < starts[row + 1]; ++entry)
      sum += std::abs(values[entry]) * weight(row, columns_[entry]);
    y[row] = sum;
  }
}

void MatrixProduct::applyAbsolute(const Columns& x, const Columns& y, Entries entries) {
  const OwnedColumns input = withHalo(x);
  for (int c = 0; c < widthOf(x); ++c) {
    sumAbsolute(columnOf(y, c), [entries, values = columnOf(*input, c)](int row, int column) {
      return entries == Entries::OffDiagonal && column == row ? 0 : std::abs(values[column]);
    });
  }
}

OwnedColumns MatrixProduct::rowSizes() {
  OwnedColumns sizes(rows_, 1);
  sumAbsolute((*sizes).data(), [](int /*row*/, int /*column*/) { return 1.0; });
  return sizes;
}

OwnedColumns MatrixProduct::diagonalSizes() {
  OwnedColumns sizes(rows_, 1);
  sumAbsolute((*sizes).data(), [](int row, int column) { return column == row ? 1.0 : 0.0; });
  return sizes;
}

std::vector<double> MatrixProduct::spreadToColumns(const Columns& x) {
  const OwnedColumns input = withHalo(x);
  std::vector<double> values(localRows(*map_->matrix()->getColMap()));
  for (int column = 0; column < static_cast<int>(values.size()); ++column) {
    values[column] = input(placeOfColumn_.empty() ? column : placeOfColumn_[column], 0);
  }
  return values;
}

}  // namespace ESR
