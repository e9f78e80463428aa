#include "solver/PreconditionerSpec.hpp"

#include <Teuchos_XMLParameterListCoreHelpers.hpp>
#include <sstream>

#include "comm/Collectives.hpp"

namespace ESR {

void shareSpec(PreconditionerSpec& spec, MPI_Comm comm, int root, bool lack) {
  std::ostringstream xml;
  if (rankIn(comm) == root) Teuchos::writeParameterListToXmlOStream(spec.parameters, xml);
  const auto told = broadcast(comm, root, std::vector{spec.type, xml.str()});
  if (!lack) return;
  // Its own list, if it reads the same, also has the objects that XML cannot carry.
  Teuchos::writeParameterListToXmlOStream(spec.parameters, xml);
  if (told != std::vector{spec.type, xml.str()})
    spec = {told[0], *Teuchos::getParametersFromXmlString(told[1])};
}

}  // namespace ESR
