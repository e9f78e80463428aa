// Any file gives finite entries inside the matrix, or one line that names the file.
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "ESR_Errors.hpp"
#include "Input.hpp"
#include "io/MatrixMarket.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const ESR::Test::InputFile input("A.mtx");
  const std::string path = input.holding(data, size);
  try {
    ESR::MatrixMarketReader reader(path);
    reader.forEachEntry([&](long long row, long long column, double value) {
      if (row < 0 || row >= reader.rows() || column < 0 || column >= reader.columns() ||
          !std::isfinite(value) || !std::isfinite(reader.imaginaryPart()))
        std::abort();
    });
  } catch (const ESR::InvalidInput& error) {
    const std::string message = error.what();
    if (message.rfind(path, 0) != 0 || message.find('\n') != std::string::npos) std::abort();
  }
  return 0;
}
