// Included ahead of a test, so that the classes of Belos' solvers mean ESR's there.
#pragma once

#include <BelosBiCGStabSolMgr.hpp>
#include <BelosBlockCGSolMgr.hpp>
#include <BelosBlockGmresSolMgr.hpp>
#include <BelosESRBiCGStabSolMgr.hpp>
#include <BelosESRFixedPointSolMgr.hpp>
#include <BelosESRGmresSolMgr.hpp>
#include <BelosESRMinresSolMgr.hpp>
#include <BelosESRPCGSolMgr.hpp>
#include <BelosFixedPointSolMgr.hpp>
#include <BelosMinresSolMgr.hpp>
#include <BelosPseudoBlockCGSolMgr.hpp>
#include <BelosPseudoBlockGmresSolMgr.hpp>

#define BiCGStabSolMgr ESRBiCGStabSolMgr
#define BlockCGSolMgr ESRPCGSolMgr
#define BlockGmresSolMgr ESRGmresSolMgr
#define FixedPointSolMgr ESRFixedPointSolMgr
#define MinresSolMgr ESRMinresSolMgr
#define PseudoBlockCGSolMgr ESRPCGSolMgr
#define PseudoBlockGmresSolMgr ESRGmresSolMgr
