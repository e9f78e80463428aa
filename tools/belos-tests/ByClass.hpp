// Included ahead of a test, so that the classes of Belos' CG solvers mean ESR's there.
#pragma once

#include <BelosBlockCGSolMgr.hpp>
#include <BelosESRPCGSolMgr.hpp>
#include <BelosPseudoBlockCGSolMgr.hpp>

#define BlockCGSolMgr ESRPCGSolMgr
#define PseudoBlockCGSolMgr ESRPCGSolMgr
