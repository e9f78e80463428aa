#include "Solution.hpp"

#include <iomanip>

#include "OutputFile.hpp"
#include "comm/src/Collectives.hpp"
#include "store/src/SparseExchange.hpp"
#include "tpetra/src/Matrices.hpp"
#include "tpetra/src/Views.hpp"

namespace ESR {

void writeSolution(const std::string& path, const MultiVector& x, MPI_Comm comm) {
  if (path.empty()) return;
  const std::size_t width = x.getNumVectors();
  const std::size_t rows = x.getGlobalLength();
  std::vector<double> own(x.getLocalLength() * width);
  copyIn(x, Columns(own.data(), x.getLocalLength(), width));
  SparseExchange exchange;
  exchange.post(0, 0, pack(globalRowsOf(*x.getMap())));
  exchange.post(0, 1, pack(own));
  const std::vector<Letter> letters = exchange.deliver(comm);

  failTogether(comm, [&] {
    if (rankIn(comm) != 0) return;
    std::vector<double> whole(rows * width);
    for (std::size_t i = 0; i < letters.size(); i += 2) {
      const auto ids = unpack<std::vector<GlobalOrdinal>>(spanOf(letters[i].body));
      const auto values = unpack<std::vector<double>>(spanOf(letters[i + 1].body));
      for (std::size_t at = 0; at < values.size(); ++at) {
        whole.at(at / ids.size() * rows + ids[at % ids.size()]) = values[at];
      }
    }
    replaceFile(path, [&](std::ostream& file) {
      file << "%%MatrixMarket matrix array real general\n" << rows << ' ' << width << '\n';
      file << std::scientific << std::setprecision(16);
      for (const double value : whole) file << value << '\n';
    });
  });
}

}  // namespace ESR
