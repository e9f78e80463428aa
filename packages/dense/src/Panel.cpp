#include "Panel.hpp"

#include <algorithm>

#include "comm/Hash.hpp"
#include "comm/Wire.hpp"
#include "storage/PoolFormat.hpp"

namespace ESR::Dense {
namespace {

std::uint64_t bitsOf(const double& entry) {
  return loadUnaligned<std::uint64_t>(reinterpret_cast<const std::byte*>(&entry));
}

}  // namespace

std::uint64_t Panel::hashOf(int column) const {
  const ByteSpan bytes{reinterpret_cast<const std::byte*>(columnAt(column)),
                       rows_ * sizeof(double)};
  return PoolFormat::checksumOf({bytes}) ^ scramble(seed_ + column);
}

std::uint64_t Panel::addToParities(int column, std::uint64_t* ofRows) const {
  const double* entries = columnAt(column);
  std::uint64_t parity = 0;
  for (int row = 0, rows = rows_; row < rows; ++row) {
    ofRows[row] ^= bitsOf(entries[row]);
    parity ^= bitsOf(entries[row]);
  }
  return parity;
}

void Panel::writeChecksums() {
  std::fill_n(rowParities(), rows_, 0);
  for (int column = 0; column < columns_; ++column) {
    columnParity(column) = addToParities(column, rowParities());
    storedHash(column) = hashOf(column);
  }
  checksums_[0] = seed_;
}

std::vector<int> Panel::wrongColumns() const {
  std::vector<int> wrong;
  for (int column = 0; column < columns_; ++column) {
    if (hashOf(column) != storedHash(column)) wrong.push_back(column);
  }
  return wrong;
}

bool Panel::tryFlipping(int column, int firstRow, const Words& bits) {
  const auto flip = [&] {
    double* entry = columnAt(column) + firstRow;
    for (const std::uint64_t word : bits) {
      storeUnaligned(reinterpret_cast<std::byte*>(entry), bitsOf(*entry) ^ word);
      ++entry;
    }
  };
  flip();
  if (hashOf(column) == storedHash(column)) return true;
  flip();
  return false;
}

// The parities may be torn too, so only a column's hash decides.
std::size_t Panel::correct(std::vector<int>& wrong) {
  Words rowErrors(rowParities(), rowParities() + rows_);
  Words columnErrors(columns_);
  for (int column = 0; column < columns_; ++column)
    columnErrors[column] = columnParity(column) ^ addToParities(column, rowErrors.data());

  // A single wrong entry puts the same error into its row and its column.
  const auto correctsOneEntry = [&](int column) {
    const std::uint64_t error = columnErrors[column];
    for (int row = 0; row < rows_ && error != 0; ++row) {
      if (rowErrors[row] != error || !tryFlipping(column, row, {error})) continue;
      rowErrors[row] = 0;
      return true;
    }
    return false;
  };
  const auto stillWrong = std::remove_if(wrong.begin(), wrong.end(), correctsOneEntry);
  std::size_t corrected = wrong.end() - stillWrong;
  wrong.erase(stillWrong, wrong.end());

  // All that is left in the rows belongs to the last column, such as a cache line that was lost.
  if (wrong.size() == 1 && tryFlipping(wrong.front(), 0, rowErrors)) {
    corrected += rows_ - std::count(rowErrors.begin(), rowErrors.end(), 0U);
    wrong.clear();
  }
  return corrected;
}

}  // namespace ESR::Dense
