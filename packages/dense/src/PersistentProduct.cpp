#include "ESR_PersistentProduct.hpp"

#include "Panels.hpp"

namespace ESR {
namespace {

// The shape is in a name, so that the pool of another is refused even if it has the same sizes.
std::string nameOfResult(const ProductShape& shape) {
  return "product " + std::to_string(shape.rows) + "x" + std::to_string(shape.inner) + "x" +
         std::to_string(shape.columns) + " at rank " + std::to_string(shape.rank);
}

std::vector<PoolArrays::Array> arraysFor(const ProductShape& shape) {
  if (shape.rows < 1 || shape.columns < 1 || shape.inner < 1 || shape.rank < 1)
    throw InvalidInput("ESR: the sizes and the rank must be positive in the " +
                       nameOfResult(shape));
  const std::size_t entries = static_cast<std::size_t>(shape.rows) * shape.columns;
  if (entries > SIZE_MAX / sizeof(double))
    throw InvalidInput("ESR: the " + nameOfResult(shape) + " is too large");
  return {{nameOfResult(shape), entries * sizeof(double)},
          {"checksums", Dense::checksumCount(shape) * sizeof(std::uint64_t)}};
}

}  // namespace

PersistentProduct::PersistentProduct(const std::string& directory, const std::string& runName,
                                     const ProductShape& shape)
    : shape_(shape), arrays_(directory, runName, arraysFor(shape)) {}

ProductReport PersistentProduct::multiply(const double* a, int leadingA, const double* b,
                                          int leadingB) {
  if (a == nullptr || b == nullptr) throw InvalidInput("ESR: a matrix of the product is null");
  if (leadingA < shape_.rows || leadingB < shape_.inner)
    throw InvalidInput("ESR: a leading dimension is less than the rows of its matrix");
  const auto flush = [&](const void* first, std::size_t bytes) { arrays_.flush(first, bytes); };
  return Dense::multiplyInPanels(
      shape_, {a, leadingA}, {b, leadingB},
      {arrays_.get<double>(nameOfResult(shape_)), arrays_.get<std::uint64_t>("checksums"), flush});
}

const double* PersistentProduct::result() const {
  return arrays_.get<double>(nameOfResult(shape_));
}

}  // namespace ESR
