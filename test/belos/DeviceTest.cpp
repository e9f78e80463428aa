// What only a build for devices does. The rest of the suite shows that its results are right.
#include <map>

#include "Fixture.hpp"
#include "comm/Ulfm.hpp"
#include "linalg/Columns.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

using Kernels::Device::Traffic;

class TrafficLog final : public Observer {
 public:
  void iterated(const Progress& progress) override {
    after[progress.iteration] = Kernels::Device::traffic;
  }
  std::map<int, Traffic> after;
};

// Between the iterations 25 and 45, by when every slot has been used.
Traffic trafficOf(const char* name, Teuchos::ParameterList list, int width) {
  const Grid grid{100};
  const auto log = std::make_shared<TrafficLog>();
  const auto solver = makeSolver(name);
  list.set("Convergence Tolerance", 1e-100).set("Maximum Iterations", 45);
  if (name == std::string("ESR GMRES")) list.set("Num Blocks", 10);
  solver->setParameters(Teuchos::parameterList(list));
  solver->addObserver(log);
  solver->setProblem(problemOf(grid, grid.map(worldComm(), Distribution::Scattered), width));
  solver->solve();
  const Traffic first = log->after.at(25);
  const Traffic last = log->after.at(45);
  return {last.toDevice - first.toDevice, last.toHost - first.toHost,
          last.toHostInBackground - first.toHostInBackground};
}

TEST(OnADevice, IterationsMoveNoVectorButGenerationsAndThoseInTheBackground) {
  const Scratch scratch;
  for (const char* name :
       {"ESR PCG", "ESR GMRES", "ESR BiCGStab", "ESR MINRES", "ESR Fixed Point"}) {
    for (const std::string type : {"RELAXATION", "CHEBYSHEV", "RILUK"}) {
      for (const std::string policy : {"None", "In-RAM", "Local NVRAM"}) {
        if (policy == "In-RAM" && (worldSize() == 1 || !Ulfm::enabled())) continue;
        SCOPED_TRACE(testing::Message() << name << ", " << type << ", " << policy);
        Teuchos::ParameterList list;
        list.sublist("Preconditioner").set("Type", type);
        if (type == "CHEBYSHEV")
          list.sublist("Preconditioner").sublist("Parameters").set("chebyshev: degree", 2);
        Teuchos::ParameterList& resilience = list.sublist("Resilience").set("Policy", policy);
        if (policy != "None") resilience.set("Period", 5).set("Protected State", "Full");
        if (policy == "Local NVRAM")
          resilience.sublist("NVRAM").set("Directory", scratch.path).set("Medium", "File");
        const Traffic traffic = trafficOf(name, list, type == "RILUK" ? 2 : 1);
        EXPECT_EQ(traffic.toDevice, 0U);
        EXPECT_EQ(traffic.toHost, 0U);
        EXPECT_EQ(traffic.toHostInBackground > 0, policy != "None");
      }
    }
  }
}

TEST(OnADevice, InvariantIsRefused) {
  const Scratch scratch;
  const auto list = tightList();
  list->sublist("Resilience")
      .set("Policy", "Local NVRAM")
      .sublist("NVRAM")
      .set("Directory", scratch.path)
      .set("Consistency", "Invariant");
  const Grid grid{10};
  SolMgr solver(problemOf(grid, grid.map(worldComm(), Distribution::Contiguous)), list);
  EXPECT_TRUE(throwsWith<InvalidInput>("on a device. Use Flush", [&] { solver.solve(); }));
}

}  // namespace
}  // namespace ESR::Test
