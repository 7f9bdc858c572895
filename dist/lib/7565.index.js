var P=Object.defineProperty;var s=(y,_)=>P(y,"name",{value:_,configurable:!0});export const id=7565,ids=[7565],modules={67565:((y,_,l)=>{l.r(_),l.d(_,{withTemplate:s(()=>M,"withTemplate")});var v=l(83825),m=l(38097),$=l(3646),u=l(25663);const w=65536,c=12,a=[[null,/check ?list|before|agree|licen[sc]e|\b(cla|dco|ai|llm)\b|screen|breaking|release|changelog|security|risk|roll ?back/i],[null,/user.facing|reviewer|deploy|migrat|depend|impact|configuration|environment|current behaviou?r|reproduc/i],["type",/\b(types?|kinds?|category)\b/i],["summary",/summary|descri|overview|^\W*what(?!.*\b(issues?|test\w*|problem)\b)|about|purpose/i],["issue",/\b(issues?|tickets?|closes|fixes|resolves)\b/i],["testing",/\btest|verif|validat|\bqa\b/i],["why",/\bwhy\b|motivation|^\W*context|background|problem|rationale/i],["changes",/change|\bhow\b|implementation|approach|solution/i]],d={fix:"A bug fix.",feat:"A feature.",docs:"Documentation.",test:"Tests.",chore:"Maintenance."},f=/^([ \t>]*(?:[-+*]|\d+[.)])[ \t]+)\[[xX]\]/gm,x=/\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?) +#(?: ?\([^()\n]*\)| ?<[\w -]+>|\[[\w -]+\]|\{[\w -]+\}|[\w?-]*)/gi;function O(e,n){const i=n.length>c?[`and ${n.length-c} more`]:[],r=[...n.slice(0,c),...i].map(o=>`- ${o}`);return n.length===0?"":`${e}

${r.join(`
`)}`}s(O,"listed");function k(e,n){const i=new Set([...(0,m.Kf)((0,m.pC)(e)),...e.ci?[e.ci.command]:[]]),r=(e.analysis?.specs??[]).map(({text:h})=>(0,u.mG)(h)),o=(0,m.xb)(e).map(({title:h})=>(0,u.mG)(h));return{type:d[n],summary:(0,u.mG)(e.plan?.summary??e.title,2e3),issue:e.issue_number===null?"":`Closes #${e.issue_number}`,testing:O("Harness ran these on a clean checkout. The results are under Evidence.",[...i].map(u.aY))||"No command was run. The reviewers' rulings are under Evidence.",why:O("The issue asks for this:",r)||(0,u.mG)(e.title),changes:O("The work, task by task:",o)}}s(k,"answersFor");const E=s(({position:e})=>({start:e?.start.offset??0,end:e?.end.offset??0}),"placeOf");function D(e,n){const i=n.slice(E(e).start,E(e).end);return e.type==="heading"?i.replace(/<!--.*/s,""):e.type==="paragraph"?/^(\*\*|__).+\1:?$/m.exec(i.split(`
`,1).join(""))?.input??null:null}s(D,"headingOf");function C(e,n){const i=[];for(const t of(0,v.Y)(e).children){const b=t.type==="thematicBreak"?"":D(t,e),p=i.at(-1);b!==null?i.push({topic:a.find(([,T])=>T.test(b))?.[0]??null,...E(t)}):p&&(p.end=E(t).end)}const r=s(t=>i.some(b=>b.topic===t),"has"),o={...n};r("summary")||(o.changes=`${o.summary}

${o.changes}`.trim());let[h,g]=["",0];for(const{topic:t,start:b,end:p}of i){if(t===null||o[t]==="")continue;const T=e.slice(b,p).replace(/<!--.*?-->/gs,"");(t!=="issue"||T.search(x)<0)&&(h+=`${e.slice(g,p)}

${o[t]}
`,g=p+Number(e.startsWith(`

`,p))),o[t]=""}return(h+e.slice(g)).trim()}s(C,"answered");function I(e){const n=s(r=>e.match(r)?.length??0,"count");return n(/<details\b/gi)<=n(/<\/details>/gi)&&e.lastIndexOf("<!--")<=e.lastIndexOf("-->")&&(0,v.Y)(`${e}

# next`).children.at(-1)?.type==="heading"}s(I,"endsCleanly");function M(e,n,i,r){const o=e.replace(/\r\n?/g,`
`).replace(f,"$1[ ]").replace(x,n.issue_number===null?"$1 no issue":`$1 #${n.issue_number}`),g=[C(o,k(n,i)),(0,$.y)(r)],t=`${(I(o)?g:g.reverse()).join(`

`)}
`;return t.length<=w?t:null}s(M,"withTemplate")}),3646:((y,_,l)=>{l.d(_,{D:s(()=>w,"D"),y:s(()=>$,"y")});const[v,m]=["<!-- harness:evidence -->","<!-- /harness:evidence -->"];function $(c){return`${v}

${c.trimEnd()}

${m}`}s($,"markedEvidence");function u(c){const[a,d]=[c.search(new RegExp(`^${v}`,"m")),c.lastIndexOf(`
${m}`)];if(a<0||d<a)return null;const f=d+1+m.length;return[c.slice(0,a),c.slice(a,f),c.slice(f)]}s(u,"split");function w(c,a){const[d,f]=[u(c),u(a)];return d&&f?d[0]+f[1]+d[2]:a}s(w,"withEvidenceOf")})};
