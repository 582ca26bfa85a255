void apply(Fragment f) {}
