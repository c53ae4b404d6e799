// A glowing lattice in as few characters as its author could manage: commas for statements, variables that start at
// zero because nothing sets them, and assignments inside expressions.
void mainImage(out vec4 O,vec2 U){vec3 p,r=iResolution;float i,d,z;
for(O*=i;i++<60.;O+=(1.2+cos(z*.6+vec4(0,1,2,0)))/(d+.01)/9e2)
p=z*normalize(vec3(U+U,0)-r.xyy),p.z-=iTime,p.xy*=mat2(cos(z*.1+vec4(0,11,33,0))),
z+=d=.6*abs(length(cos(p)+cos(p.yzx*.5))-.4);
O=tanh(O*O/2.);O.a=1.;}
