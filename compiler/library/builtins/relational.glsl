// Comparisons of vectors, component by component.

#pragma public 100 110

bvec lessThan(vec x, vec y) { return x < y; }
bvec lessThanEqual(vec x, vec y) { return x <= y; }
bvec greaterThan(vec x, vec y) { return x > y; }
bvec greaterThanEqual(vec x, vec y) { return x >= y; }
bvec equal(vec x, vec y) { return x == y; }
bvec notEqual(vec x, vec y) { return x != y; }

bvec lessThan(ivec x, ivec y) { return x < y; }
bvec lessThanEqual(ivec x, ivec y) { return x <= y; }
bvec greaterThan(ivec x, ivec y) { return x > y; }
bvec greaterThanEqual(ivec x, ivec y) { return x >= y; }
bvec equal(ivec x, ivec y) { return x == y; }
bvec notEqual(ivec x, ivec y) { return x != y; }

bvec equal(bvec x, bvec y) { return x == y; }
bvec notEqual(bvec x, bvec y) { return x != y; }
bvec not(bvec x) { return !x; }

bool any(bvec2 v) { return __or(v.x, v.y); }
bool any(bvec3 v) { return __or(any(v.xy), v.z); }
bool any(bvec4 v) { return __or(any(v.xy), any(v.zw)); }
bool all(bvec2 v) { return __and(v.x, v.y); }
bool all(bvec3 v) { return __and(all(v.xy), v.z); }
bool all(bvec4 v) { return __and(all(v.xy), all(v.zw)); }

#pragma public 300 130

bvec lessThan(uvec x, uvec y) { return x < y; }
bvec lessThanEqual(uvec x, uvec y) { return x <= y; }
bvec greaterThan(uvec x, uvec y) { return x > y; }
bvec greaterThanEqual(uvec x, uvec y) { return x >= y; }
bvec equal(uvec x, uvec y) { return x == y; }
bvec notEqual(uvec x, uvec y) { return x != y; }
