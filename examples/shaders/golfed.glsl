// A glowing lattice in few characters: commas for statements, variables that start at zero because nothing sets them,
// and assignments inside expressions.
void mainImage(out vec4 O,vec2 U){vec3 p,r=iResolution;float i,d,z;
for(O*=i;i++<70.;O+=(1.3+cos(z*.35+vec4(0,1,2,0)))/(d+.02)/exp(z*.09))
p=z*normalize(vec3(U+U,0)-r.xyy),p.z-=iTime,p.xy*=mat2(cos(z*.06+vec4(0,11,33,0))),
p=abs(mod(p,3.)-1.5),z+=d=.03+.6*abs(min(length(p.xy),length(min(p.xy,p.yx)*vec2(1,0)+vec2(0,p.z)))-.12);
O=tanh(O*O/7e4);O.a=1.;}
