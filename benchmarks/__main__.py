"""`python -m benchmarks [NAME...]` runs the benchmarks named, or all of them."""

import sys
from importlib import import_module

BENCHMARKS = {
    "kernels": "kernels:main",
    "lng-job": "jobs:lng_job",
    "lng-accuracy": "papers:lng_accuracy",
    "lng-models": "papers:lng_models",
    "hytai": "papers:hytai",
    "delta": "peers:delta",
    "fusion": "verification:pan",
    "novelists": "verification:novelists",
    "impostors": "peers:impostors",
    "attribution": "screening:attribution",
    "claims": "screening:claims",
    "link": "screening:link",
    "ranking": "real_writing:ranking",
    "genres": "real_writing:genres",
    "pairs": "real_writing:pairs",
    "open-set": "real_writing:open_set",
    "screening-job": "speed_task:main",
    "tenfold": "speed_task:tenfold",
    "connect": "speed_task:connect",
    "prolific": "real_writing:prolific",
    "kinds": "kinds:main",
    "short-lists": "kinds:short_lists",
    "rare-kinds": "kinds:rare_kinds",
    "fit-kinds": "kinds:fit",
    "fit": "fitting:main",
    "fit-claims": "claims:fit",
    "fit-links": "links:fit",
    "error-rates": "claims:error_rates",
    "unspaced": "unspaced:main",
    "many-accounts": "jobs:many_accounts",
    "millions": "jobs:millions",
    "aaac": "screening:aaac",
    "interfaces": "interfaces:commands",
    "start-up": "interfaces:start_up",
    "reading": "interfaces:reading",
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"No benchmark is named {min(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n## {name}", flush=True)
        module, function = BENCHMARKS[name].split(":")
        getattr(import_module(f"benchmarks.{module}"), function)()
