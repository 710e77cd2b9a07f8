"""Programs of the four compiled languages, each in every tier, on threads and as WebAssembly."""
