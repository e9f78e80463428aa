#include "Solution.hpp"

#include <iomanip>

#include "comm/Collectives.hpp"
#include "comm/SparseExchange.hpp"
#include "linalg/Columns.hpp"
#include "linalg/Matrices.hpp"

namespace ESR::ESR_INSTANCE {

Draft::Writer gatherSolution(const MultiVector& x, MPI_Comm comm) {
  const std::size_t width = x.getNumVectors();
  const std::size_t rows = x.getGlobalLength();
  std::vector<Scalar> own(x.getLocalLength() * width);
  x.get1dCopy(Teuchos::ArrayView<Scalar>(own), x.getLocalLength());
  SparseExchange exchange;
  exchange.post(0, 0, pack(globalRowsOf(*x.getMap())));
  exchange.post(0, 1, pack(own));
  const std::vector<Message> messages = exchange.deliver(comm);
  if (rankIn(comm) != 0) return {};

  const auto whole = std::make_shared<std::vector<Scalar>>(rows * width);
  for (std::size_t i = 0; i < messages.size(); i += 2) {
    const auto ids = unpack<std::vector<GlobalOrdinal>>(spanOf(messages[i].body));
    const auto values = unpack<std::vector<Scalar>>(spanOf(messages[i + 1].body));
    for (std::size_t at = 0; at < values.size(); ++at) {
      whole->at(at / ids.size() * rows + ids[at % ids.size()]) = values[at];
    }
  }
  return [whole, rows, width](std::ostream& file) {
    file << "%%MatrixMarket matrix array " << (isComplex ? "complex" : "real") << " general\n"
         << rows << ' ' << width << '\n';
    file << std::scientific << std::setprecision(16);
    for (const Scalar value : *whole) {
      file << std::real(value);
      if (isComplex) file << ' ' << std::imag(value);
      file << '\n';
    }
  };
}

std::size_t bytesOfSolution(const MultiVector& x) {
  constexpr std::size_t heading = 64;
  return heading + x.getGlobalLength() * x.getNumVectors() * Parts::count *
                       (sizeof "-1.2345678901234567e+00");
}

}  // namespace ESR::ESR_INSTANCE
