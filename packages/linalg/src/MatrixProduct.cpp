#include "linalg/MatrixProduct.hpp"

#include <cmath>
#include <utility>

#include "linalg/GlobalIds.hpp"
#include "linalg/HostArrays.hpp"

namespace ESR::ESR_INSTANCE {

MatrixProduct::MatrixProduct(const Teuchos::RCP<const CrsMatrix>& matrix, const SharedComm& comm)
    : MatrixProduct(
          std::make_shared<RedundancyMap>(matrix, std::vector<int>(sizeOf(*comm)), 0, comm)) {}

MatrixProduct::MatrixProduct(std::shared_ptr<const RedundancyMap> map)
    : map_(std::move(map)),
      rows_(localRows(*map_->matrix()->getRowMap())),
      arrays_(hostArraysOf(*map_->matrix())),
      onHost_{rows_, arrays_.graph.row_map.data(), arrays_.graph.entries.data(),
              asScalars(arrays_.values.data())},
      inputRows_(localRows(*map_->matrix()->getColMap())),
      haloPlaces_(map_->haloColumns()),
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
    translated_.resize(onHost_.entries());
    forEachRowOf(static_cast<int>(translated_.size()),
                 [&](int entry) { translated_[entry] = placeOfColumn_[onHost_.column(entry)]; });
    onHost_.storedColumns = translated_.data();
    for (int& place : haloPlaces_) place = placeOfColumn_[place];
  }
  beginMultiplying();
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

void MatrixProduct::sendCopies(const Columns& input, bool hasHalo) {
  if (keep_ == nullptr) return;
  const Columns p = onHost(input);
  hasHalo = hasHalo && !hasDeviceMemory;  // where it never leaves the device
  Requests requests(map_->comm());
  Scalar* arrivals = startCopies(p, requests);
  if (!hasHalo) halo_.start(p, arrivals, requests);
  for (std::size_t i = 0; hasHalo && i < haloPlaces_.size(); ++i) {
    for (int c = 0; c < widthOf(p); ++c) *arrivals++ = p(haloPlaces_[i], c);
  }
  requests.wait();
}

void MatrixProduct::expect(double products) {
  if (mayCopy_ && copyIfItPays(products, *mayCopy_)) mayCopy_.reset();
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
  copyRows(onHost(x), *extended, rows_);
  arrivals_.resize(haloPlaces_.size() * widthOf(x));
  Requests requests(map_->comm());
  halo_.start(*extended, arrivals_.data(), requests);
  requests.wait();
  placeHalo(arrivals_.data(), *extended);
  return extended;
}

template <class Weight>
void MatrixProduct::sumAbsolute(Scalar* y, Weight weight) const {
  const Offset* starts = onHost_.starts;
  const int* columns = onHost_.storedColumns;
  const Scalar* values = onHost_.values;
  forEachRowOf(rows_, [&](int row) {
    double sum = 0;
    for (auto entry = starts[row]; entry < starts[row + 1]; ++entry)
      sum += absolute(values[entry]) * weight(row, columns[entry]);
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
  const Rows matrix = onHost_;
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
