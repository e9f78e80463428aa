#include "Setup.hpp"

#include <MueLu_CreateTpetraPreconditioner.hpp>
#include <Teuchos_CommandLineProcessor.hpp>
#include <Teuchos_XMLParameterListCoreHelpers.hpp>

Options::Options(int argc, char** argv) {
  std::string file;
  Teuchos::CommandLineProcessor line;
  line.setOption("side", &side, "elements along each edge");
  line.setOption("steps", &steps, "in time");
  line.setOption("solver", &file, "an XML file of further parameters for the solver");
  line.setOption("out", &out, "a file for the last field");
  line.parse(argc, argv);
  solver->set("Convergence Tolerance", 1e-8);
  if (!file.empty()) Teuchos::updateParametersFromXmlFile(file, solver.ptr());
}

void precondition(Problem& problem, const State& state) {
  Teuchos::ParameterList list;
  list.set("verbosity", "none").set("coarse: max size", 50);
  list.set("repartition: enable", true).set("repartition: partitioner", "zoltan2");
  list.set("repartition: start level", 1).set("repartition: min rows per proc", 120);
  list.sublist("user data").set("Coordinates", state.coordinates);
  const auto matrix = Teuchos::rcp_const_cast<Operator>(problem.getOperator());
  problem.setRightPrec(MueLu::CreateTpetraPreconditioner(matrix, list));
  problem.setProblem();
}
