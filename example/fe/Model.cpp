#include "Model.hpp"

#include <Teuchos_CommHelpers.hpp>
#include <Tpetra_FECrsMatrix.hpp>
#include <array>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <set>

namespace {

constexpr double timeStep = 0.01;
constexpr std::array<double, 2> wind{8, 3};

using Corners = std::array<double, 4>;

struct Element {
  int index;
  std::array<Id, 4> nodes;
  Corners x, y, u, before;

  bool isOnTheEdge(int corner) const {
    return x[corner] == 0 || x[corner] == 1 || y[corner] == 0 || y[corner] == 1;
  }
};

// The shape functions of a rectangle at one Gauss point.
struct GaussPoint {
  GaussPoint(const Element& element, int point) {
    const double width = element.x[1] - element.x[0];
    const double height = element.y[2] - element.y[0];
    const auto along = [](bool near) { return (1 + (near ? 1 : -1) / std::sqrt(3.0)) / 2; };
    weight = width * height / 4;
    for (int i = 0; i < 4; ++i) {
      const double inX = along(i % 2 == point % 2);
      const double inY = along(i / 2 == point / 2);
      value[i] = inX * inY;
      dx[i] = (i % 2 == 0 ? -inY : inY) / width;
      dy[i] = (i / 2 == 0 ? -inX : inX) / height;
    }
  }

  double weight;
  Corners value{}, dx{}, dy{};
};

double dot(const Corners& a, const Corners& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void addGaussPoint(const Element& element, const GaussPoint& at, double damage, Corners& residual,
                   std::array<Corners, 4>& jacobian) {
  const double u = dot(at.value, element.u);
  const double ux = dot(at.dx, element.u);
  const double uy = dot(at.dy, element.u);
  const double k = (1 + u * u) / (1 + damage);
  const double source = 200 * dot(at.value, element.x) * (1 - dot(at.value, element.y));
  const double rate = (u - dot(at.value, element.before)) / timeStep;
  for (int i = 0; i < 4; ++i) {
    const double flux = at.dx[i] * ux + at.dy[i] * uy;
    residual[i] +=
        at.weight * (at.value[i] * (rate + wind[0] * ux + wind[1] * uy - source) + k * flux);
    for (int j = 0; j < 4; ++j) {
      const double transport = at.value[j] / timeStep + wind[0] * at.dx[j] + wind[1] * at.dy[j];
      const double diffusion = k * (at.dx[i] * at.dx[j] + at.dy[i] * at.dy[j]) +
                               2 * u / (1 + damage) * at.value[j] * flux;
      jacobian[i][j] += at.weight * (at.value[i] * transport + diffusion);
    }
  }
}

// The owned nodes, and then the others of this rank's elements.
Teuchos::RCP<const Map> withGhosts(const State& state) {
  const Map& owned = *state.u->getMap();
  std::set<Id> ghosts;
  for (const auto& column : state.corners->get2dView()) {
    for (const Id node : column) {
      if (owned.getLocalElement(node) < 0) ghosts.insert(node);
    }
  }
  std::vector<Id> nodes(state.u->getLocalLength());
  for (int i = 0; i < static_cast<int>(nodes.size()); ++i) nodes[i] = owned.getGlobalElement(i);
  nodes.insert(nodes.end(), ghosts.begin(), ghosts.end());
  return mapOf(nodes, owned.getComm());
}

}  // namespace

template <class Visit>
void Model::forEachElement(Visit visit) const {
  Vector current(withGhosts_);
  current.doImport(*state_.u, import_, Tpetra::INSERT);
  const auto corners = state_.corners->get2dView();
  const auto places = coordinates_.get2dView();
  const auto u = current.getData();
  const auto before = before_.getData();
  for (int index = 0; index < static_cast<int>(state_.corners->getLocalLength()); ++index) {
    Element element{index, {}, {}, {}, {}, {}};
    for (int i = 0; i < 4; ++i) {
      element.nodes[i] = corners[i][index];
      const int node = withGhosts_->getLocalElement(element.nodes[i]);
      element.x[i] = places[0][node];
      element.y[i] = places[1][node];
      element.u[i] = u[node];
      element.before[i] = before[node];
    }
    visit(element);
  }
}

Model::Model(State& state)
    : state_(state),
      withGhosts_(withGhosts(state)),
      import_(state.u->getMap(), withGhosts_),
      graph_(new Tpetra::FECrsGraph<>(state.u->getMap(), withGhosts_, 16)),
      coordinates_(withGhosts_, 2),
      before_(withGhosts_) {
  coordinates_.doImport(*state.coordinates, import_, Tpetra::INSERT);
  before_.doImport(*state.u, import_, Tpetra::INSERT);
  graph_->beginAssembly();
  forEachElement([&](const Element& element) {
    for (const Id node : element.nodes) graph_->insertGlobalIndices(node, 4, element.nodes.data());
  });
  graph_->endAssembly();
}

Teuchos::RCP<Problem> Model::linearise() const {
  const auto matrix = Teuchos::rcp(new Tpetra::FECrsMatrix<double>(graph_));
  Vector shared(withGhosts_);
  const auto damage = state_.damage->get2dView();
  matrix->beginAssembly();
  forEachElement([&](const Element& element) {
    Corners residual{};
    std::array<Corners, 4> jacobian{};
    for (int point = 0; point < 4; ++point)
      addGaussPoint(element, {element, point}, damage[point][element.index], residual, jacobian);
    for (int i = 0; i < 4; ++i) {
      for (int j = 0; j < 4; ++j) {
        if (element.isOnTheEdge(i) || element.isOnTheEdge(j)) jacobian[i][j] = i == j ? 1 : 0;
      }
      matrix->sumIntoGlobalValues(element.nodes[i], 4, jacobian[i].data(), element.nodes.data());
      if (!element.isOnTheEdge(i)) shared.sumIntoGlobalValue(element.nodes[i], -residual[i]);
    }
  });
  matrix->endAssembly();
  const auto rhs = Teuchos::rcp(new Vector(state_.u->getMap()));
  rhs->doExport(shared, import_, Tpetra::ADD);
  return Teuchos::rcp(new Problem(matrix, Teuchos::rcp(new Vector(rhs->getMap())), rhs));
}

bool Model::improve(const Problem& solved) {
  const auto change = solved.getLHS()->getVector(0);
  state_.u->update(1, *change, 1);
  return change->normInf() < 1e-6;  // The next would be about its square.
}

void Model::finishStep() {
  forEachElement([&](const Element& element) {
    for (int point = 0; point < 4; ++point) {
      const double u = dot(GaussPoint(element, point).value, element.u);
      state_.damage->sumIntoLocalValue(element.index, point, 10 * timeStep * u * u);
    }
  });
  before_.doImport(*state_.u, import_, Tpetra::INSERT);

  const auto comm = withGhosts_->getComm();
  const auto ghosts = static_cast<int>(before_.getLocalLength() - state_.u->getLocalLength());
  int most = 0;
  Teuchos::reduceAll(*comm, Teuchos::REDUCE_MAX, 1, &ghosts, &most);
  if (comm->getRank() != 0) return;
  std::cout << "step " << state_.step << " on " << comm->getSize() << " ranks, with at most "
            << most << " ghosts\n"
            << std::flush;
}

void Model::write(const std::string& path) const {
  const auto comm = withGhosts_->getComm();
  const auto nodes = state_.u->getGlobalLength();
  Vector whole(Teuchos::rcp(new Map(nodes, comm->getRank() == 0 ? nodes : 0, 0, comm)));
  whole.doImport(*state_.u, Tpetra::Import<>(state_.u->getMap(), whole.getMap()), Tpetra::INSERT);
  if (comm->getRank() != 0) return;
  std::ofstream file(path);
  for (const double value : whole.getData()) file << std::setprecision(17) << value << '\n';
}
