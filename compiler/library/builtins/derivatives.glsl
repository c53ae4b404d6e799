// Derivatives across the image. They are exact, so the fine and coarse forms agree.

#pragma public 100 110 fragment

genType dFdx(genType x) { return __dfdx(x); }
genType dFdy(genType x) { return __dfdy(x); }
genType fwidth(genType x) { return __fabs(__dfdx(x)) + __fabs(__dfdy(x)); }

#pragma public - 450 fragment

genType dFdxFine(genType x) { return dFdx(x); }
genType dFdyFine(genType x) { return dFdy(x); }
genType fwidthFine(genType x) { return fwidth(x); }
genType dFdxCoarse(genType x) { return dFdx(x); }
genType dFdyCoarse(genType x) { return dFdy(x); }
genType fwidthCoarse(genType x) { return fwidth(x); }
