// A block of the result, and the checksums that tell whether it is what was computed.
//
// They are taken of the finished entries' bits. So they need no tolerance, hold for entries of any
// size, and a correction gives back the very entry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ESR::Dense {

class Panel {
 public:
  // The seed tells this panel of this product from all others.
  Panel(double* entries, std::size_t leading, int rows, int columns, std::uint64_t* checksums,
        std::uint64_t seed)
      : entries_(entries),
        leading_(leading),
        rows_(rows),
        columns_(columns),
        checksums_(checksums),
        seed_(seed) {}

  static std::size_t checksumCount(int rows, int columns) {
    return 1 + 2 * static_cast<std::size_t>(columns) + rows;
  }

  void writeChecksums();
  bool hasChecksums() const { return checksums_[0] == seed_; }
  // In rising order.
  std::vector<int> wrongColumns() const;
  // Takes the columns that it has put right off the list, and returns how many entries that took.
  std::size_t correct(std::vector<int>& wrong);

 private:
  using Words = std::vector<std::uint64_t>;

  // After the seed come a hash of each column, the exclusive or of each, and that of each row.
  std::uint64_t& storedHash(int column) const { return checksums_[1 + column]; }
  std::uint64_t& columnParity(int column) const { return checksums_[1 + columns_ + column]; }
  std::uint64_t* rowParities() const {
    return checksums_ + 1 + 2 * static_cast<std::size_t>(columns_);
  }

  double* columnAt(int column) const { return entries_ + column * leading_; }
  std::uint64_t hashOf(int column) const;
  // Adds the column to the parities of the rows, and returns its own.
  std::uint64_t addToParities(int column, std::uint64_t* ofRows) const;
  // Changes the column's bits by these, and back unless its hash then holds.
  bool tryFlipping(int column, int firstRow, const Words& bits);

  double* entries_;
  std::size_t leading_;
  int rows_;
  int columns_;
  std::uint64_t* checksums_;
  std::uint64_t seed_;
};

}  // namespace ESR::Dense
