var n=Object.defineProperty;var s=(o,_)=>n(o,"name",{value:_,configurable:!0});export const id=966,ids=[966],modules={6966:((o,_,d)=>{d.d(_,{fromMarkdown:s(()=>e.Y,"fromMarkdown")});var e=d(3825)})};
