export const id=8008,ids=[8008],modules={53786:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{K:()=>literalPattern});function literalPattern(text){return text.trim().replace(/[\\^$.*+?()[\]{}|]/g,"\\$&").replace(/\s+/g,"\\s+")}}),81184:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{v:()=>projectOf});var _literal_pattern_js__WEBPACK_IMPORTED_MODULE_0__=__webpack_require__(53786);const URL_IN_TEXT=/https?:\/\/[^\s<>"'`()[\]，。；）]+/gi,IN_A_WORD="[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}\\p{N}]";function placeOf(address){const whole=address.includes("://")?address:`https://${address}`;if(!URL.canParse(whole))return null;const{host,pathname,hash}=new URL(whole),route2=hash.startsWith("#/")?hash.slice(1).replace(/\?.*/,""):"";return`${`${host.replace(/^www\./,"")}${pathname}${route2}`.toLowerCase().split("/").filter(Boolean).join("/")}/`}function highest(projects,score){const scores=projects.map(score);return projects[scores.indexOf(Math.max(1,...scores))]}function byUrl(projects,text){for(const[url]of text.matchAll(URL_IN_TEXT)){const place=placeOf(url.replace(/[.,;:!?*_]{1,5}$/,""))??"",reach=listed=>listed!==null&&place.startsWith(listed)?listed.length:0,project=highest(projects,({urls})=>Math.max(0,...urls.map(placeOf).map(reach)));if(project)return project}}function holdsKeyword(text,keyword){const edge=`(?:(?<!${IN_A_WORD})|(?!${IN_A_WORD}))`;return new RegExp(edge+(0,_literal_pattern_js__WEBPACK_IMPORTED_MODULE_0__.K)(keyword)+edge,"iu").test(text)}function route(projects,{title,body}){const text=`${title}
${body.replace(/<!--.*?(?:-->|$)/gs," ")}`,words=text.replace(URL_IN_TEXT," ");return byUrl(projects,text)??highest(projects,({keywords})=>keywords.filter(keyword=>holdsKeyword(words,keyword)).length)??projects.find(project=>project.default)??null}function projectOf(projects,run){return run.plan===null?route(projects,run):projects.find(({name})=>name===run.project)??null}}),42614:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{x:()=>isUnrunnable});function isUnrunnable(exitCode){return exitCode===126||exitCode===127}}),39257:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{rn:()=>BaseSetup,Qx:()=>SetupFailure,qQ:()=>howItEnded,xn:()=>runSetup});var check_commands=__webpack_require__(97241),clip=__webpack_require__(40510),failure=__webpack_require__(51472),run_secrets=__webpack_require__(76575),unrunnable=__webpack_require__(42614),workspace_checkout=__webpack_require__(81593),dependency_cache=__webpack_require__(16558),external_node_child_process_=__webpack_require__(31421),promises_=__webpack_require__(51455),external_node_path_=__webpack_require__(76760),external_node_querystring_=__webpack_require__(41792),external_node_util_=__webpack_require__(57975),workspace_folders=__webpack_require__(86967);const run=(0,external_node_util_.promisify)(external_node_child_process_.execFile),NO_MATCH=1;function formsOf(secret){const line=secret.split(/\r?\n/).sort((a,b)=>a.length-b.length).at(-1)??"",password=URL.canParse(line)?(0,external_node_querystring_.unescape)(new URL(line).password):"";return[line,password].filter(value=>value.length>=run_secrets.c3).flatMap(run_secrets.Hz)}async function filesHolding(forms,folders){const options={env:{PATH:process.env.PATH,LC_ALL:"C"},maxBuffer:1/0},search=run("grep",["-rlF","--null","--devices=skip","-f","-","--",...folders],options);search.child.stdin?.end(forms.join(`
`));try{return(await search).stdout.split("\0").slice(0,-1)}catch(error){if(search.child.exitCode===NO_MATCH)return[];throw error}}async function namesHolding(forms,folder){const found=[];for(const entry of await(0,promises_.readdir)(folder,{withFileTypes:!0})){const path=(0,external_node_path_.join)(folder,entry.name),text=entry.isSymbolicLink()?`${entry.name}\0${await(0,promises_.readlink)(path)}`:entry.name;forms.some(form=>text.includes(form))?found.push(path):entry.isDirectory()&&found.push(...await namesHolding(forms,path))}return found}async function removeSecretCopies(checkout,secrets){const forms=secrets.flatMap(formsOf);if(forms.length===0)return[];const folders=[checkout.workDir,checkout.homeDir];await run("chmod",["-R","u+rwX",...folders]);const paths=new Set(await filesHolding(forms,folders));for(const folder of folders)for(const path of await namesHolding(forms,folder))paths.add(path);for(const path of paths)await(0,workspace_folders.TF)(path);return[...paths].map(path=>(0,external_node_path_.relative)(checkout.dir,path))}var workspace_template=__webpack_require__(70318);const FAILURE_OUTPUT_LENGTH=3e3;async function runSetup(checkout,recipe,site,log,env={}){log.info(`Setting up: ${recipe.command}`);const result=await checkout.run(recipe.script,"install",{timeoutMs:site.config.setup.timeout_ms,env}),secrets=new run_secrets.Sb;for(const value of Object.values(env))secrets.add(value);const output=secrets.redact(result.output);return log.detail("Setup output",output),{...result,output}}function howItEnded({timedOut,exitCode},section="setup"){return timedOut?`ran past \`${section}.timeout_ms\``:exitCode===null?"was killed":`exited with ${exitCode}`}const PASSING_FAULT=/\b(E?TIMEDOUT|ECONNRESET|timed out|E?(429|50[0234]) [A-Z]\w+|(status|code|error):? E?(429|50[0234]))\b/i,LASTING_FAULT=new RegExp([String.raw`\bE?40[134]\b|\b(ETARGET|ERESOLVE|EUSAGE|EJSONPARSE|EBADPLATFORM)\b|ERR_PNPM_(OUTDATED|NO_|UNSUPPORTED)`,"no matching (distribution|version|package)|no solution found|could not find artifact|was not found in any of|unknown revision","lock ?file .*(needs to be updated|had changes|would have been modified)|changed significantly|incompatible with this module","unknown (option|command|argument)|unexpected argument|no such (option|file or directory)|syntax ?error"].join("|"),"i");class SetupFailure extends failure.HR{isPassing;isFinal;constructor({command,source},result){const advice=source.kind==="config"?"`setup.command` in .github/harness.yml must be what installs this repository's dependencies":`Harness's guess may be wrong: the command was ${(0,check_commands.rI)(source)}. Set \`setup.command\` in .github/harness.yml to what installs this repository's dependencies`;super("setup_failed",`Setup (\`${command}\`) ${howItEnded(result)} on the base branch.
${advice}, or "" for none. Its output:

`+(0,clip.$)(result.output,FAILURE_OUTPUT_LENGTH));const ending=result.output.slice(-FAILURE_OUTPUT_LENGTH);this.isPassing=PASSING_FAULT.test(ending),this.isFinal=!this.isPassing&&((0,unrunnable.x)(result.exitCode)||LASTING_FAULT.test(ending))}}class BaseSetup{site;commit;recipe;cache;log;secrets;maySave;outcome;constructor(site,commit,recipe,cache,log,secrets,maySave){this.site=site,this.commit=commit,this.recipe=recipe,this.cache=cache,this.log=log,this.secrets=secrets,this.maySave=maySave}async template(){return(await(this.outcome??=this.build())).template}async warm(){if(!this.cache)return"nothing";if(!this.outcome){const checkout=await workspace_checkout.R.create(this.site,this.commit),entry=await dependency_cache.J.of(this.cache,this.recipe,checkout,this.site,this.log);if(await checkout.dispose(),await entry.exists())return"present"}return(await(this.outcome??=this.build())).warmth}async build(){const{site,commit,recipe,log}=this,secrets=this.secrets();let checkout=await workspace_checkout.R.create(site,commit);const entry=this.cache&&await dependency_cache.J.of(this.cache,recipe,checkout,site,log),isRestored=await entry?.restoreTo(checkout);let result=await runSetup(checkout,recipe,site,log,secrets);if(isRestored&&result.exitCode!==0&&!result.timedOut&&(log.warn("Setup failed over the cached dependencies, so it runs again without them."),await checkout.dispose(),checkout=await workspace_checkout.R.create(site,commit),result=await runSetup(checkout,recipe,site,log,secrets)),result.exitCode!==0)throw new SetupFailure(recipe,result);const removed=await removeSecretCopies(checkout,Object.values(secrets));removed.length>0&&log.detail("Left out of setup's results, for holding a secret",removed.join(`
`));const template=await workspace_template.B.of(checkout,site.sandbox.confined);if(isRestored)return{template,warmth:"present"};const isSaved=this.maySave()&&await entry?.save(template);return{template,warmth:isSaved?"saved":"read-only"}}}}),81593:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{R:()=>Checkout});var external_node_fs_=__webpack_require__(73024),promises_=__webpack_require__(51455),external_node_path_=__webpack_require__(76760),commits=__webpack_require__(2357),clip=__webpack_require__(40510),external_node_crypto_=__webpack_require__(77598),folders=__webpack_require__(86967);function smudgeFrom(contentsDir){return`read -r version; read -r oid; exec cat ${`'${contentsDir.replaceAll("'","'\\''").replaceAll("%","%%")}'`}/"\${oid##*[!0-9a-f]}"`}const CLEAN=['file=$(mktemp) && cat >"$file" || exit',`if [ ! -s "$file" ] || head -c 23 "$file" | grep -q '^version https://git-lfs'; then cat "$file"`,"else echo version https://git-lfs.github.com/spec/v1",'echo "oid sha256:$({ sha256sum || shasum -a 256; } <"$file" 2>/dev/null | cut -c -64)"','echo size $(wc -c <"$file")',"fi",'rm "$file"'].join("; "),SUBMODULE_MODE="160000",EXECUTABLE=64,LAST_SNAPSHOT_MS=5e3,NUL=Buffer.from([0]);function splitPaths(output){return output.toString("latin1").split("\0").slice(0,-1).map(field=>Buffer.from(field,"latin1")).map(bytes=>({bytes,path:bytes.toString()}))}function joinPaths(paths){return Buffer.concat(paths.flatMap(bytes=>[bytes,NUL]))}const inFolder=(dir,{bytes})=>Buffer.concat([Buffer.from(`${dir}/`),bytes]);async function holdTheSame(one,other){const[first,second]=await Promise.all([(0,promises_.lstat)(one).catch(()=>null),(0,promises_.lstat)(other).catch(()=>null)]);return!first||first.size!==second?.size?!1:first.isFile()&&second.isFile()?(await(0,promises_.readFile)(one)).equals(await(0,promises_.readFile)(other)):first.isSymbolicLink()&&second.isSymbolicLink()&&await(0,promises_.readlink)(one)===await(0,promises_.readlink)(other)}async function copyIndex(source,target){const{atime,mtimeMs}=await(0,promises_.stat)(source);await(0,promises_.copyFile)(source,target),await(0,promises_.utimes)(target,atime,new Date(Math.floor(mtimeMs)))}class FileIndex{repository;contentsDir;workDir;file;signal;submodules=new Map;git;options;constructor(repository2,contentsDir,workDir,file,signal){this.repository=repository2,this.contentsDir=contentsDir,this.workDir=workDir,this.file=file,this.signal=signal,this.git=repository2.plainGit,this.options={cwd:workDir,env:{GIT_WORK_TREE:workDir,GIT_INDEX_FILE:file},signal}}async checkOut(commit,missing=[]){if(missing.length>0){await this.git.bytes(["read-tree","--reset",commit],this.options),await this.git.bytes(["update-index","--skip-worktree","--",...missing],this.options),await this.git.bytes(["checkout-index","--all","--force","--index"],this.options);return}await this.git.bytes(["read-tree","--reset","-u",commit],{...this.options,settings:["checkout.workers=0"]})}async underLfs(){return(await this.git.fields(["ls-files","-z","--stage","--",":(attr:filter=lfs)"],this.options)).flatMap(line=>{const[,blob,path]=/^100\d+ (\w+) \d\t([^\uFFFD]+)$/.exec(line)??[];return blob&&path?[{path,blob}]:[]})}async fill(paths){await Promise.all(paths.map(path=>(0,promises_.rm)((0,external_node_path_.join)(this.workDir,path)))),await this.write(["--index"],paths.map(path=>Buffer.from(path)),this.workDir)}async untracked(){return[...(await this.git.fields(["ls-files","-z","--others","--directory"],this.options)).map(path=>path.replace(/\/$/,"")),...await this.inSubmodules(index=>index.untracked())]}async modified(){return[...(await this.differences()).filter(({status,oldMode})=>status!=="D"&&oldMode!==SUBMODULE_MODE).map(({path})=>path),...await this.inSubmodules(index=>index.modified())]}async changed(){return(await this.differences()).map(({path})=>path)}async inSubmodules(list2){const paths=[];for(const[folder,index]of this.submodules)await(0,folders.jj)(index.workDir)&&paths.push((await list2(index)).map(path=>`${folder}/${path}`));return paths.flat()}async added(){return(await this.others()).map(({path})=>path)}async writeTree(leavesOut){const signal=this.signal.aborted?AbortSignal.timeout(LAST_SNAPSHOT_MS):this.signal,draft=new FileIndex(this.repository,this.contentsDir,this.workDir,`${this.file}-${(0,external_node_crypto_.randomUUID)()}`,signal);await copyIndex(this.file,draft.file);try{return await draft.stageTracked(leavesOut.tracked),await draft.stageAdded(leavesOut.added),await this.git.text(["write-tree","--missing-ok"],draft.options)}finally{await(0,promises_.rm)(draft.file,{force:!0})}}async differences(){const fields=splitPaths(await this.git.bytes(["diff-files","-z","--ignore-submodules=dirty"],this.options)),suspects=fields.flatMap((file,position)=>{const[oldMode="",mode="",blob,,status=""]=fields[position-1]?.path.slice(1).split(" ")??[];return position%2===0?[]:[{...file,oldMode,mode,blob,status}]}).filter(({mode,status})=>mode!==SUBMODULE_MODE||status!=="M"),rewritten=suspects.filter(({status})=>status==="M"),same=await this.asCheckedOut(rewritten);return suspects.flatMap(file=>same.has(file)?file.mode===file.oldMode?[]:[file]:[{...file,blob:void 0}])}async asCheckedOut(files){const same=new Set;if(files.length===0)return same;const fresh=await(0,promises_.mkdtemp)(`${this.file}-`);try{await this.write([],files.map(({bytes})=>bytes),fresh);for(const file of files)await holdTheSame(inFolder(fresh,file),inFolder(this.workDir,file))&&same.add(file);return same}finally{await(0,promises_.rm)(fresh,{recursive:!0,force:!0})}}async write(flags,paths,dir){await this.git.bytes(["checkout-index",...flags,"-z","--stdin"],{...this.options,cwd:dir,env:{...this.options.env,GIT_WORK_TREE:dir},settings:[`filter.lfs.smudge=${smudgeFrom(this.contentsDir)}`],input:joinPaths(paths)})}async stageTracked(leavesOut){const gone=[],changed=[],newModes=[];for(const file of(await this.differences()).filter(({path})=>!leavesOut(path)))file.blob?newModes.push(Buffer.concat([Buffer.from(`${file.mode} ${file.blob}	`),file.bytes])):(file.status==="D"||file.mode===SUBMODULE_MODE?gone:changed).push(file);await this.update(["--force-remove"],gone),await this.enter(newModes),await this.stage([],changed)}async stageAdded(leavesOut){const found=(await this.others()).filter(({path})=>!leavesOut(path)),repositories=found.filter(({path})=>path.endsWith("/"));if(repositories.length===0)return this.stage(["--add","--replace"],found);const empty=await this.git.text(["hash-object","--stdin"],this.options),markers=repositories.map(({bytes,path})=>({path,bytes:Buffer.concat([bytes,Buffer.from((0,external_node_crypto_.randomUUID)())])})),entries=markers.map(({bytes})=>Buffer.concat([Buffer.from(`100644 ${empty}	`),bytes]));await this.enter(entries);const before=new Set(repositories.map(({path})=>path));await this.stageAdded(path=>before.has(path)||leavesOut(path)),await this.update(["--force-remove"],markers)}async others(){return splitPaths(await this.git.bytes(["ls-files","-z","--others","--exclude-standard"],this.options))}async stage(flags,files){if(files.length===0)return;const input=joinPaths(files.map(({bytes})=>bytes)),attributes=await this.git.fields(["check-attr","-z","--stdin","filter"],{...this.options,input}),ordinary=[],entries=[];for(const[position,file]of files.entries()){const entry=attributes[position*3+2]==="lfs"?await this.pointerEntry(file):null;entry?entries.push(entry):ordinary.push(file)}await this.update(flags,ordinary),await this.enter(entries)}async enter(entries){entries.length!==0&&await this.git.bytes(["update-index","-z","--index-info"],{...this.options,input:joinPaths(entries)})}async pointerEntry({bytes,path}){const file=inFolder(this.workDir,{bytes,path}),stats=await(0,promises_.lstat)(file);if(!stats.isFile())return null;const input=await this.repository.largeFiles.pointerTo(path,await(0,promises_.readFile)(file),this.signal),blob=await this.git.text(["hash-object","-w","--stdin"],{...this.options,input});return Buffer.concat([Buffer.from(`${stats.mode&EXECUTABLE?"100755":"100644"} ${blob}	`),bytes])}async update(flags,files){if(files.length===0)return;const input=joinPaths(files.map(({bytes})=>bytes));await this.git.bytes(["update-index",...flags,"-z","--stdin"],{...this.options,input})}}var path_kinds=__webpack_require__(78805),repository=__webpack_require__(54376);const FOLDERS=[".","refs","refs/heads","objects","objects/info","info"],SUBMODULE_MARK="harness-submodule",FILTER="harness-lfs";function configFor(commit,contentsDir){return[`[core]
repositoryformatversion = ${(0,repository.mS)(commit)==="sha256"?`1
[extensions]
objectformat = sha256`:"0"}`,`[user]
name = Harness
email = harness@localhost`,`[gc]
auto = 0
[maintenance]
auto = false`,`[submodule]
active = .`,`[filter "${FILTER}"]
clean = ${JSON.stringify(CLEAN)}
smudge = ${JSON.stringify(smudgeFrom(contentsDir))}
`].join(`
`)}const attributeFor=path=>`${JSON.stringify(`/${path.replace(/[\\*?[]/g,"\\$&")}`)} filter=${FILTER}
`;async function writeDisposableGit({prefix,commit,index},{storeDir,contentsDir,largeFiles}){const files={HEAD:`ref: refs/heads/work
`,"refs/heads/work":`${commit}
`,config:configFor(commit,contentsDir),shallow:`${commit}
`,"objects/info/alternates":`${storeDir}/objects
`,"info/exclude":`${path_kinds.pR.join(`
`)}
`,...largeFiles.length>0&&{"info/attributes":largeFiles.map(attributeFor).join("")},...prefix!==""&&{[SUBMODULE_MARK]:""}},gitDir=(0,external_node_path_.join)(index.workDir,".git");for(const folder of FOLDERS)await(0,promises_.mkdir)((0,external_node_path_.join)(gitDir,folder));for(const[name,content]of Object.entries(files))await(0,promises_.writeFile)((0,external_node_path_.join)(gitDir,name),content);await copyIndex(index.file,(0,external_node_path_.join)(gitDir,"index"))}async function writePast(workDir,{shallow,tags}){const file=(0,external_node_path_.join)(workDir,".git","shallow");await(shallow.length>0?(0,promises_.writeFile)(file,`${shallow.join(`
`)}
`):(0,promises_.rm)(file)),await(0,promises_.writeFile)((0,external_node_path_.join)(workDir,".git","packed-refs"),tags)}function isSubmodule(dir){return(0,external_node_fs_.existsSync)((0,external_node_path_.join)(dir,".git",SUBMODULE_MARK))}var external_node_child_process_=__webpack_require__(31421),external_node_util_=__webpack_require__(57975);const TMPFS=16914836,STAMP="sealed";async function list(dir,tests){const args=[(0,external_node_path_.join)(dir,"work"),"(",...tests,")","-printf","%i,%C@ %P\\0"],{stdout}=await(0,external_node_util_.promisify)(external_node_child_process_.execFile)("find",args,{encoding:"latin1",maxBuffer:1/0});return stdout.split("\0").slice(0,-1)}const pathOf=line=>line.slice(line.indexOf(" ")+1)||".";async function seal(dir){return(await(0,promises_.statfs)(dir)).type===TMPFS?null:(await(0,promises_.writeFile)((0,external_node_path_.join)(dir,STAMP),""),new Set(await list(dir,["-type","d"])))}async function untouchedFolders(dir,sealed){const lines=await list(dir,["-type","d","-o","-cnewer",(0,external_node_path_.join)(dir,STAMP)]),touched=new Set(["."]);for(const line of lines.filter(line2=>!sealed.has(line2)))for(let path=pathOf(line);!touched.has(path);path=external_node_path_.posix.dirname(path))touched.add(path);return lines.map(pathOf).filter(path=>!touched.has(path)&&touched.has(external_node_path_.posix.dirname(path)))}async function salvage({dir,commit},sealed){const folders2=await untouchedFolders(dir,sealed),spare=await(0,promises_.mkdtemp)((0,external_node_path_.join)(dir,"..","tree-")),at=(top,path)=>Buffer.concat([Buffer.from(`${top}/work/`),Buffer.from(path,"latin1")]);for(const parent of new Set(folders2.map(path=>external_node_path_.posix.dirname(path))))await(0,promises_.mkdir)(at(spare,parent),{recursive:!0});return await Promise.all(folders2.map(path=>(0,promises_.rename)(at(dir,path),at(spare,path)))),await(0,promises_.rename)((0,external_node_path_.join)(dir,"index"),(0,external_node_path_.join)(spare,"index")),{dir:spare,commit}}var python_tools=__webpack_require__(50512);const TOOL_SETTINGS={npm_config_audit:"false",npm_config_fund:"false",npm_config_update_notifier:"false",PIP_DISABLE_PIP_VERSION_CHECK:"1",POETRY_VIRTUALENVS_IN_PROJECT:"true",YARN_ENABLE_IMMUTABLE_INSTALLS:"false"},OFFLINE_SETTINGS={npm_config_offline:"true",CARGO_NET_OFFLINE:"true",UV_OFFLINE:"1",PIP_RETRIES:"0"};function inPlaceOfSecrets(names){return names.length===0?{}:{npm_config_prefer_offline:"true",...Object.fromEntries(names.map(name=>[name,""]))}}const PREAMBLE=['export PATH="$PWD/.venv/bin:$PWD/venv/bin:$HOME/.local/bin:$PATH" GITHUB_WORKSPACE="$PWD" RUNNER_TEMP=/tmp',"export GITHUB_{ENV,PATH,OUTPUT,STEP_SUMMARY}=/dev/null",`[ ! -d "${python_tools.dE}" ] || export PIP_FIND_LINKS="${python_tools.dE} $PIP_FIND_LINKS"`].join("; ");function toolVariables(config,isCutOff){return{...TOOL_SETTINGS,...isCutOff&&config.sandbox.ports.length===0&&OFFLINE_SETTINGS,...inPlaceOfSecrets(config.setup.secrets),...config.ci.env}}const CONFINED_STORE_DIR="/git-store",READS_HISTORY=/\bgit\b.*\s(log|blame|annotate|describe|rev-list|shortlog|tag|bisect)\b/,CUT_HISTORY="[Harness: this is a shallow checkout. Older commits and their tags are missing, so the oldest commit shown only seems to have written what came before it.]",LEAST_TO_SALVAGE=1e3;async function takeSpare({spares,history},commit){const spare=spares.pop();return spare?(spare.commit===commit?[]:await(0,commits.iv)(history.repository.plainGit,spare.commit,commit)).some(({path})=>(0,external_node_path_.basename)(path)===".gitattributes")?(await(0,folders.TF)(spare.dir),null):spare.dir:null}class Checkout{site;dir;commit;workDir;homeDir;index;notes=[];produced=new Set;disposed=new AbortController;lifetime;producedStamps=new Map;hasCutHistory;sealed=null;unfinished=0;constructor(site,dir,commit){this.site=site,this.dir=dir,this.commit=commit,this.workDir=(0,external_node_path_.join)(dir,"work"),this.homeDir=(0,external_node_path_.join)(dir,"home"),this.lifetime=AbortSignal.any([site.signal,this.disposed.signal]),this.index=this.indexOf(site.history.repository,"","index")}static async create(site,commit){const{size}=await site.history.add(commit),dir=await takeSpare(site,commit)??await(0,promises_.mkdtemp)((0,external_node_path_.join)(site.root,"tree-")),checkout=new Checkout(site,dir,commit);await Promise.all([(0,promises_.mkdir)(checkout.workDir,{recursive:!0}),(0,promises_.mkdir)(checkout.homeDir)]);const missing=await site.history.missingFiles(commit);return await checkout.index.checkOut(commit,missing),missing.length>0&&checkout.notes.push(`This clone lacks these files, so they are not here: ${(0,clip.y)(missing)}`),site.sandbox.confined&&size>=LEAST_TO_SALVAGE&&missing.length===0&&(checkout.sealed=await seal(dir)),await checkout.complete(),checkout}get commandDir(){return this.site.sandbox.paths(this.jail("read")).workDir}async run(command,access,options){const signal=AbortSignal.any([this.site.signal,...options.signal?[options.signal]:[]]),jail={...this.jail(access,options),sharedUntil:options.shared?this.lifetime:void 0},isCut=await(this.hasCutHistory??=this.addPast());this.unfinished++;const result=await this.site.sandbox.run(jail,`${PREAMBLE}; ${command}`,{...options,signal});return result.exitCode!==null&&this.unfinished--,isCut&&READS_HISTORY.test(command)?{...result,output:`${result.output}
${CUT_HISTORY}`}:result}leaveOut(paths){for(const path of paths)this.produced.add(path)}async leaveOutUntilWritten(paths){for(const path of paths)this.producedStamps.set(path,await(0,folders.Zs)((0,external_node_path_.join)(this.workDir,path)))}async snapshot(){const unwritten=await this.unwritten();return this.index.writeTree({tracked:path=>unwritten.has(path),added:path=>unwritten.has(path)||this.isByproduct(path)})}async newFiles(){const unwritten=await this.unwritten();return(await this.index.added()).filter(path=>!unwritten.has(path)&&!this.isByproduct(path))}async changedFiles(){const unwritten=await this.unwritten();return(await this.index.modified()).filter(path=>!unwritten.has(path))}async submoduleEdits(){if(this.index.submodules.size===0)return{changed:[],added:[]};const unwritten=await this.unwritten(),isWork=path=>!unwritten.has(path)&&!this.isByproduct(path);return{changed:[...(await this.index.added()).filter(path=>this.holdsSubmodule(path)),...(await this.index.inSubmodules(index=>index.changed())).filter(isWork)],added:(await this.index.inSubmodules(index=>index.added())).filter(isWork)}}async dispose(){const{dir,commit,sealed}=this,isStill=this.unfinished===0&&!this.lifetime.aborted;this.disposed.abort();const spare=sealed&&isStill?await salvage({dir,commit},sealed).catch(()=>null):null;spare&&this.site.spares.push(spare),await this.site.discard(dir)}async complete(){const{history}=this.site,top={prefix:"",repository:history.repository,commit:this.commit,index:this.index},{parts,notes:missing}=await this.checkOutSubmodules(),{filled,notes:pointers}=await history.largeContents.fill([top,...parts]);for(const part of[top,...parts])await writeDisposableGit(part,{storeDir:this.asCommandsSee(part.repository.storeDir),contentsDir:this.asCommandsSee(history.largeContents.dir),largeFiles:filled.get(part)??[]});this.notes.push(...missing,...pointers);for(const note of this.notes)history.warn(note);if(parts.length===0)return;const paths=(0,clip.y)(parts.map(({prefix})=>prefix));this.notes.push(`These are submodules, without their history. No change inside one can be committed: ${paths}`)}async checkOutSubmodules(){const{history}=this.site,parts=[],notes=[];for(const[position,submodule]of(await history.submodules.at(this.commit)).entries()){const{path}=submodule,repository2="problem"in submodule?history.repository:submodule.repository,index=this.indexOf(repository2,path,`index-${position}`);if(await(0,folders.jj)(index.workDir)){if(this.index.submodules.set(path,index),"problem"in submodule){notes.push(`The submodule ${path} is not checked out: ${submodule.problem}.`);continue}await index.checkOut(submodule.commit),parts.push({prefix:`${path}/`,repository:repository2,commit:submodule.commit,index})}}return{parts,notes}}indexOf(repository2,folder,name){const{history,signal}=this.site;return new FileIndex(repository2,history.largeContents.dir,(0,external_node_path_.join)(this.workDir,folder),(0,external_node_path_.join)(this.dir,name),signal)}async addPast(){const past=await this.site.history.past();return await writePast(this.workDir,past),past.shallow.length>0}asCommandsSee(pathInStore){const{sandbox,history}=this.site;return sandbox.confined?(0,external_node_path_.join)(CONFINED_STORE_DIR,(0,external_node_path_.relative)(history.repository.storeDir,pathInStore)):pathInStore}holdsSubmodule(path){return path.endsWith("/")&&isSubmodule((0,external_node_path_.join)(this.workDir,path))}async unwritten(){const paths=new Set;for(const[path,stamp]of this.producedStamps)await(0,folders.Zs)((0,external_node_path_.join)(this.workDir,path))===stamp&&paths.add(path);return paths}isByproduct(path){let prefix="";for(const name of path.split("/")){if(this.produced.has(prefix+name)||name==="target"&&(0,external_node_fs_.existsSync)((0,external_node_path_.join)(this.workDir,prefix,"Cargo.toml")))return!0;prefix+=`${name}/`}return(0,path_kinds.ze)(path)||this.holdsSubmodule(path)}jail(access,{env,mounts=[],ports=[]}={}){const{sandbox,config,history}=this.site,network=access==="install"||config.sandbox.network;return{workDir:this.workDir,homeDir:this.homeDir,readOnly:access==="read",network,ports:[...config.sandbox.ports,...ports],env:{...toolVariables(config,sandbox.confined&&!network),...env},mounts:sandbox.confined?[{source:history.repository.storeDir,target:CONFINED_STORE_DIR},...mounts]:[]}}}}),88906:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{Zu:()=>OUTPUT_LENGTH,qp:()=>inFreshCheckout,JT:()=>runChecks});var external_node_path_=__webpack_require__(76760),clip=__webpack_require__(40510),folders=__webpack_require__(86967),promises_=__webpack_require__(51455),external_node_util_=__webpack_require__(57975);const START=/^bun test v\d/,FILE=/^(?:::group::)?(\S+[._](?:test|spec)\.\w+):$/,RESULT=/^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$/,SUMMARY=/^\d+ tests? (failed|skipped|todo):$|^ \d+ pass$/,ERROR=/^# Unhandled error between tests/,END=/^Ran \d+ tests? across/,STATUSES={pass:"passed",fail:"failed"},bun={lines:new RegExp([START,FILE,RESULT,SUMMARY,ERROR,END].map(({source})=>source).join("|")),*read({lines}){for(const text of lines.join(`
`).split(new RegExp(START.source,"m")).slice(1)){const run={tests:[],errors:new RegExp(END.source,"m").test(text)?[]:["Bun's tests ended early"]};let file="";for(const line of text.split(`
`)){if(SUMMARY.test(line))break;file=FILE.exec(line)?.[1]??file;const[,word,name]=RESULT.exec(line)??[];word&&run.tests.push([`${file} > ${name}`,STATUSES[word]??"skipped"]),ERROR.test(line)&&run.errors.push(`${file} has an error outside its tests`)}run.tests.length+run.errors.length>0&&(yield run)}}},SHIM=`
arguments=() subcommand=
for argument; do
  case $argument in
    --no-run | --list | -h | --help | --format* | --message-format*) exec "$real" "$@" ;;
    -q | --quiet | --no-fail-fast) continue ;;
  esac
  arguments+=("$argument")
  [[ $subcommand || $argument == [-+]* ]] || { subcommand=$argument; arguments+=(--no-fail-fast); }
done
[[ $subcommand == test || $subcommand == t ]] || exec "$real" "$@"
leave
new_log cargo
own_line=$'^(\\e[[0-9;]*m)*( +(Running|Doc-tests)|error)' stream=2
{ CARGO_TERM_QUIET=false "$real" "\${arguments[@]}" 2>&1; status=$?; echo "$log"; exit $status; } |
  while IFS= read -r line; do
    [[ $line != *"$log" ]] || { printf %s "\${line%"$log"}"; break; }
    printf '%s\\n' "$line" >&3
    if [[ $line =~ $own_line ]]; then
      printf '%s\\n' "$line" >&2
      [[ $line == *error* && $line != *Running* ]] || stream=1
    else printf '%s\\n' "$line" >&$stream; fi
  done 3>"$log"
status=\${PIPESTATUS[0]}
# Only the names of these folders say which package a test program belongs to.
sed -n 's|.*Running.*(\\(.*\\)/deps/.*|\\1/.fingerprint|p' "$log" | sort -u |
  while read -r folder; do ls "$folder" 2>/dev/null; done | sed 's/^/package /' >>"$log"
exit "$status"
`,PROGRAM=/^ +(?:Running (?:unittests )?(.*?) ?[(`]?\S*?\/(?:deps|build\/([\w-]+)\/\w+\/out)\/([\w-]+)-([\da-f]{16})\b|Doc-tests (\S+))/,TEST=/(?:^|\W)test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok$|FAILED$|ignored)?/,cargo_STATUSES={ok:"passed",FAILED:"failed",ignored:"skipped"};function readBlock(lines,count,isComplete){const end=lines.findIndex(line=>line==="failures:"||line==="successes:"),failed=new Set(lines.includes("failures:")?lines.slice(lines.lastIndexOf("failures:")).map(line=>line.trim()):[]),found=(end<0?lines:lines.slice(0,end)).map(line=>TEST.exec(line)).filter(match=>match!==null),areAllClear=!isComplete||found.filter(([,,word])=>word).length>=count;return found.filter(([,,word])=>word??!areAllClear).map(([,name="",word="ok"])=>[name,failed.has(name)?"failed":cargo_STATUSES[word]??"passed"])}function readProgram(name,lines){const blocks=[];let[depth,start]=[0,0];const close=end=>blocks.push(readBlock(lines.slice(start,end),parseInt(lines[start]?.slice(8)??""),depth===0));for(const[index,line]of lines.entries())/^running \d+ tests?$/.test(line)&&depth++===0?start=index:line.startsWith("test result: ")&&depth>0&&--depth===0?close(index):depth>1&&(lines[index]="");depth>0&&close(lines.length);const isRed=lines.some(line=>/^error: (doc)?test failed/.test(line));if(blocks.length===0)return{tests:[[name,isRed?"failed":"passed"]],errors:[]};const byLine=new Intl.Collator("en",{numeric:!0}),tests=blocks.flat().sort(([a],[b])=>byLine.compare(a,b)),isExplained=!isRed||tests.some(([,status])=>status==="failed");return{tests:tests.map(([test,status])=>[`${name} > ${test.replace(/( -)? \(line \d+\)$/,"")}`,status]),errors:depth>0?[`${name} ended early`]:isExplained?[]:[`${name} failed outside its tests`]}}function readLog(log){const packages=new Map([...log.matchAll(/^package (.+)-(\w+)$/gm)].map(([,name,hash])=>[hash,name])),programs=[],errors=[];for(const line of log.split(`
`)){const[isProgram,source,owner,target,hash,documented]=PROGRAM.exec(line)??[],name=documented?`${documented} doc`:`${owner??packages.get(hash)??target} ${source}`.trim();isProgram?programs.push({name,lines:[]}):programs.at(-1)?.lines.push(line);const[,broken]=/^error: could not compile `(.+?)`/.exec(line)??[];broken&&programs.length===0&&errors.push(`${broken} does not compile`)}const runs=programs.map(({name,lines})=>readProgram(name,lines));return{tests:runs.flatMap(({tests})=>tests),errors:[...errors,...runs.flatMap(run=>run.errors)]}}const cargo={shims:{cargo:SHIM},async*read(recorded){for await(const log of recorded.logs("cargo"))yield readLog((0,external_node_util_.stripVTControlCharacters)(log))}},ctest_START=/^Test project /,ctest_RESULT=/^ *(?:\d+\/(\d+))? +Test +#(\d+): (.+?) \.+ *(?:\*\*\*)?([A-Z].*?) +[\d.]+ sec$/,ctest_END=/^\d+% tests passed|^No tests were found/;function statusOf(result){return result==="Passed"?"passed":/^(Skipped|Not Run \(Disabled\))/.test(result)?"skipped":"failed"}const ctest={lines:new RegExp([ctest_START,ctest_RESULT,ctest_END].map(({source})=>source).join("|")),*read({lines}){const tests=new Map;let[depth,total]=[0,0];const finish=()=>{const inOrder=[...tests].sort(([a],[b])=>a-b).map(([,test])=>test),errors=depth>0||tests.size<total?["ctest ended early"]:[];return tests.clear(),total=0,{tests:inOrder,errors}};for(const line of lines){const[isResult,count,number,name="",result=""]=ctest_RESULT.exec(line)??[];ctest_START.test(line)?depth++:isResult&&depth===1?(tests.set(Number(number),[name,statusOf(result)]),total=Number(count??total)):!isResult&&depth>0&&--depth===0&&(yield finish())}depth>0&&(yield finish())}},MAX_BYTES=64e6,NOT_SEARCHED=new Set([".git","node_modules",".venv"]);async function filesIn(root,folder=""){const entries=await(0,promises_.readdir)((0,external_node_path_.join)(root,folder),{withFileTypes:!0}).catch(()=>[]);return(await Promise.all(entries.map(async entry=>entry.isFile()?[folder+entry.name]:entry.isDirectory()&&!NOT_SEARCHED.has(entry.name)?filesIn(root,`${folder}${entry.name}/`):[]))).flat()}async function*writtenFiles(root,sinceMs,matches){if(await(0,folders.jj)(root))for(const path of(await filesIn(root)).filter(matches).sort()){const stats=await(0,promises_.lstat)((0,external_node_path_.join)(root,path)).catch(()=>null);!stats?.isFile()||Math.min(stats.mtimeMs,stats.ctimeMs)<sinceMs||(yield{path,text:stats.size>MAX_BYTES?null:await(0,promises_.readFile)((0,external_node_path_.join)(root,path),"utf8").catch(()=>null)})}}const go_SHIM=`
[[ \${1-} == test ]] || exec "$real" "$@"
leave
shift
format=short arguments=() first=()
[[ \${1-} != -C ]] || { first=("$1" "$2"); shift 2; }
for argument in \${GOFLAGS-} "$@"; do
  case \${argument/#--/-} in
    -c | -n | -h | -help | -C=* | -list* | -bench | -bench=* | -fuzz | -fuzz=*) exec "$real" test "\${first[@]}" "$@" ;;
    -json | -json=true) format=json ;;
    -v | -v=true | -test.v) [[ $format == json ]] || format=verbose ;;
  esac
done
for argument; do [[ $argument =~ ^--?failfast ]] || arguments+=("$argument"); done
new_log go
"$real" test "\${first[@]}" -json "\${arguments[@]}" | LOG=$log awk -v format=$format -f "$HARNESS_RESULTS/go.awk"
exit "\${PIPESTATUS[0]}"
`,FILTER=String.raw`
function field(name) {
  return match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*") ? substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 4) : ""
}
function decode(text,    done, code) {
  while (match(text, /\\(u....|.)/)) {
    code = substr(text, RSTART + 1, RLENGTH - 1)
    done = done substr(text, 1, RSTART - 1) (code in escapes ? escapes[code] : length(code) > 1 ? "\\" code : code)
    text = substr(text, RSTART + RLENGTH)
  }
  return done text
}
function show(text) { printf "%s", text; fflush() }
BEGIN { split("n \n t \t r \r u003c < u003e > u0026 & u001b \033", pairs, "[ ]"); for (i = 1; i < 14; i += 2) escapes[pairs[i]] = pairs[i + 1] }
{ action = field("Action"); package = field("Package"); test = field("Test"); text = decode(field("Output")) }
action == "" { print > ENVIRON["LOG"]; show($0 "\n"); next }
action ~ /^(pass|fail|skip)$/ || text ~ /^(FAIL|PASS)\n$/ { print action "\t" package "\t" decode(test) "\t" (text ~ /^FAIL/) > ENVIRON["LOG"] }
format == "json" { show($0 "\n"); next }
action == "build-output" { printf "%s", text | "cat >&2"; close("cat >&2"); next }
format == "verbose" { show(text); next }
# Without -v, Go shows only what failed. A test that never ended is the one that crashed or hung.
test != "" && text ~ /^ *--- FAIL/ { held[package, test] = text held[package, test]; next }
test != "" && text != "" && text !~ /^=== / { held[package, test] = held[package, test] text }
test != "" && action ~ /^(pass|fail|skip)$/ { if (action == "fail") own[package] = own[package] held[package, test]; delete held[package, test] }
test == "" && text != "" { own[package] = own[package] text; last[package] = text }
test == "" && action == "fail" { for (key in held) if (index(key, package SUBSEP) == 1) show(held[key]); show(own[package]) }
test == "" && action ~ /^(pass|skip)$/ { show(last[package]) }
`,go_STATUSES={pass:"passed",fail:"failed",skip:"skipped"};function go_readLog(log){const tests=new Map,errors=[],withFailingTest=new Set,finished=new Set;for(const line of log.split(`
`)){const[action="",name="",test,saysFail]=line.split("	"),status=go_STATUSES[action];action==="FAIL"?errors.push(`${name.split(" ")[0]} failed outside its tests`):action==="output"&&saysFail==="1"?finished.add(name):status&&test?(tests.get(`${name} > ${test}`)!=="failed"&&tests.set(`${name} > ${test}`,status),status==="failed"&&withFailingTest.add(name)):status==="failed"&&!withFailingTest.has(name)?errors.push(`${name} failed outside its tests`):status==="failed"&&!finished.has(name)&&errors.push(`${name} ended early`)}return{tests:[...tests],errors}}const go={files:{"go.awk":FILTER},shims:{go:go_SHIM},async*read(recorded){for await(const log of recorded.logs("go"))yield go_readLog(log)}};var path_patterns=__webpack_require__(6806);function junit_statusOf({failure,error,skipped,attributes}){return skipped!==void 0?"skipped":failure!==void 0||error!==void 0?"failed":/^(disabled|notrun|skipped)$/.test(attributes?.status??"")?"skipped":"passed"}function*casesIn(element,suites){for(const test of element.testcase??[])yield[test,suites];for(const root of element.testsuites??[])yield*casesIn(root,suites);for(const suite of element.testsuite??[])yield*casesIn(suite,[...suites,suite.attributes?.name??""])}async function parse(text){const[{XMLParser},{decodeXML}]=await Promise.all([__webpack_require__.e(5824).then(__webpack_require__.bind(__webpack_require__,75824)),Promise.all([__webpack_require__.e(1161),__webpack_require__.e(8563)]).then(__webpack_require__.bind(__webpack_require__,8563))]),parser=new XMLParser({ignoreAttributes:name=>!["name","classname","status"].includes(name),attributesGroupName:"attributes",attributeNamePrefix:"",processEntities:!1,attributeValueProcessor:(_,value)=>decodeXML(value),parseTagValue:!1,isArray:name=>["testsuites","testsuite","testcase"].includes(name)});try{return text===null?null:parser.parse(text,!0)}catch{return null}}async function readReports(files,naming){let run=null;for await(const{path,text}of files){run??={tests:[],errors:[]};const report=await parse(text);!report?.testsuite&&!report?.testsuites&&run.errors.push(`${path} is too large, or is not JUnit XML`);for(const[test,suites]of casesIn(report??{},[])){const{classname:className="",name=""}=test.attributes??{},parts=new Set(naming({path,suites,className,name}).filter(Boolean));run.tests.push([[...parts].join(" > "),junit_statusOf(test)])}}return run}function junitReports(patterns){return{async*read(recorded){const files=recorded.written((0,path_patterns.k)(patterns)),run=await readReports(files,({suites,className,name})=>[...suites,className,name]);run&&(yield run)}}}const INIT_SCRIPT=`
def folder = System.getenv("HARNESS_RESULTS")
if (folder) {
  new File(folder, "logs/gradle.ran").text = ""
  gradle.startParameter.continueOnFailure = true
  allprojects {
    tasks.withType(Test).configureEach { task ->
      task.outputs.upToDateWhen { false }
      task.doFirst { test ->
        test.failFast = false
        def ours = ["--require \\"$folder/node_modules/hook.cjs\\"", "$folder/python:", "$folder/python", "$folder/bin:"]
        def variables = test.environment.findAll { name, value -> name != "HARNESS_RESULTS" }
        test.environment = variables.collectEntries { name, value ->
          [name, ours.inject(value.toString()) { rest, entry -> rest.replace(entry.toString(), "") }]
        }
      }
    }
  }
}
`,INIT_FOLDER='"${GRADLE_USER_HOME:-$HOME/.gradle}/init.d"',REPORT=/^(?!.*\bbuild\/.*\bbuild\/)(.*?)\/?(?:build\/)?test-results\/(.+)\/TEST-[^/]*\.xml$/,FAILED_TASK=/^Execution failed for task '(.+?)'/,FAILING_TESTS=/^> There were failing tests/,gradle={files:{"harness-results.gradle":INIT_SCRIPT},prelude:`mkdir -p ${INIT_FOLDER} && cp "$HARNESS_RESULTS/harness-results.gradle" ${INIT_FOLDER}`,lines:new RegExp(`${FAILED_TASK.source}|${FAILING_TESTS.source}|^BUILD (SUCCESSFUL|FAILED) in `),async*read(recorded){const{lines}=recorded;let hasRun=lines.length>0;for await(const log of recorded.logs("gradle"))hasRun||=log==="";if(!hasRun)return;const files=recorded.written(path=>REPORT.test(path)),run=await readReports(files,({path,className,name})=>{const[,project="",task]=REPORT.exec(path)??[];return[`${project}:${task}`,className,name]}),tasks=lines.flatMap((line,index)=>FAILING_TESTS.test(lines[index+1]??"")?[]:FAILED_TASK.exec(line)?.[1]??[]),errors=[...run?.errors??[],...tasks.map(task=>`The task ${task} failed`)];(run||errors.length>0)&&(yield{tests:run?.tests??[],errors})}},WRAPPER=`
. "$HARNESS_RESULTS/functions.sh"
leave
new_log maven
maven=(bash "$1")
shift
[[ " $* $(cat .mvn/maven.config 2>/dev/null) " =~ [[:space:]](-fn|-ff|-fae|--fail-(never|fast|at-end))[[:space:]] ]] || maven+=(-fae)
# A later build's clean must not take an earlier one's reports.
[[ " $* " != *" clean "* ]] || find . -path '*-reports/TEST-*.xml' -newer "$HARNESS_RESULTS/started" | tar -cf "$HARNESS_RESULTS/reports.tar" -T -
"\${maven[@]}" "$@" | tee "$log"
status=\${PIPESTATUS[0]}
[[ " $* " != *" clean "* ]] || tar -xkf "$HARNESS_RESULTS/reports.tar" 2>/dev/null
# With --quiet, Maven does not say what it skipped.
has_skipped() { grep -q 'INFO.* .*SKIPPED' "$log" || { ! grep -q 'BUILD FAILURE' "$log" && grep -qs '<modules>' pom.xml; }; }
if ((status)) && grep -qE 'There (are|were) test failures' "$log" && has_skipped; then
  echo "Harness is building again, to test the modules that Maven skipped." >&2
  "\${maven[@]}" "$@" -Dmaven.test.failure.ignore=true | tee "$log"
fi
exit "$status"
`,RC_LINE='[ -z "${HARNESS_RESULTS-}" ] || exec bash "$HARNESS_RESULTS/maven.sh" "$0" "$@"',maven_REPORT=/^(?!.*\btarget\/.*\btarget\/)(.*?)\/?(?:target\/)?(?:surefire|failsafe)-reports\/TEST-[^/]*\.xml$/;function errorsIn(log){return[...[...log.matchAll(/^\[ERROR\] Failed to execute goal (?:\S*:(\S+) \S+ )?on project (\S+): (.*)/gm)].filter(([,,,reason=""])=>!/^There (are|were) test failures/.test(reason)).map(([,goal="the build",project])=>`${project}: ${goal} failed`),...[...log.matchAll(/^\[INFO\] (.+?) \.* ?SKIPPED$/gm)].map(([,module])=>`${module} was not built`),.../^\[ERROR\].*(forked VM terminated|in the forked process|There was a timeout)/m.test(log)?["Maven's tests ended early"]:[]]}const maven={files:{"maven.sh":WRAPPER},prelude:`[[ $(<~/.mavenrc) == *HARNESS_RESULTS* ]] || printf '\\n%s\\n' '${RC_LINE}' >>~/.mavenrc`,async*read(recorded){let errors;for await(const log of recorded.logs("maven"))errors=[...errors??[],...errorsIn((0,external_node_util_.stripVTControlCharacters)(log))];if(!errors)return;const files=recorded.written(path=>maven_REPORT.test(path)),run=await readReports(files,({path,className,name})=>[maven_REPORT.exec(path)?.[1]??"",className,name]);(run||errors.length>0)&&(yield{tests:run?.tests??[],errors:[...run?.errors??[],...errors]})}};var schemas=__webpack_require__(28942);const entrySchema=schemas.PVZ([schemas.k5n(["start","end","error","passed","failed","skipped"]),schemas.YjP()]);async function*readHookLogs(logs){for await(const log of logs){const run={tests:[],errors:[]};let unfinished=null;for(const[kind,text]of log.split(`
`).flatMap(entriesIn))kind==="start"?unfinished=text:kind==="end"?unfinished=null:kind==="error"?run.errors.push(text):run.tests.push([text,kind]);unfinished&&run.errors.push(`${unfinished} ended early`),yield run}}function entriesIn(line){try{return[entrySchema.parse(JSON.parse(line))]}catch{return[]}}const JEST_HOOK=String.raw`
function watchJest() {
  const watch = (load) => function (request) {
    const core = load.apply(this, arguments);
    if (request !== "@jest/core" || hasLeft || !core.runCLI) return core;
    return Object.create(core, { runCLI: { value: (...args) => runJest(core, ...args), enumerable: true } });
  };
  patches.push(patch(Module, "_load", watch));
}

async function runJest(core, argv, ...rest) {
  if (hasLeft || argv.listTests || argv.showConfig || argv.clearCache) return core.runCLI(argv, ...rest);
  const add = openLog("jest");
  const outcome = await core.runCLI({ ...argv, bail: 0 }, ...rest);
  const { testResults, snapshot, wasInterrupted } = outcome.results;
  for (const { testFilePath, displayName, testExecError, testResults: tests } of testResults) {
    const file = testFilePath + (displayName ? " [" + (displayName.name || displayName) + "]" : "");
    if (testExecError) add("error", file + " failed outside its tests");
    for (const { status, failing, ancestorTitles, title } of tests) {
      add(status === "failed" || (status === "passed" && !failing) ? status : "skipped", file, ...ancestorTitles, title);
    }
  }
  if (snapshot.failure && !snapshot.unmatched) add("error", "jest found obsolete snapshots");
  if (!wasInterrupted) add("end");
  return outcome;
}
`,MOCHA_HOOK=String.raw`
function watchMocha(program) {
  const [, folder] = /^(.*\/mocha)\/(bin\/_?mocha|lib\/cli\/cli)(\.c?js)?$/.exec(program) || [];
  if (!folder) return;
  const loaded = require(folder);
  const Mocha = loaded.default || loaded;
  // The command may only start another process. The one that runs tests makes a Mocha, whose constructor calls this.
  patches.push(patch(Mocha.prototype, "ui", (ui) => function () {
    this.options.bail = false;
    listenToMocha(Mocha.Runner, openLog("mocha"));
    return ui.apply(this, arguments);
  }));
}

function listenToMocha(Runner, add) {
  const statuses = new Map();
  let runner;
  const titlesOf = (test) => (test.titlePath ? test.titlePath() : [test.fullTitle()]);
  const nameOf = (test) => [test.file || (test.parent || {}).file, ...titlesOf(test)].filter(Boolean).join(" > ");
  // A test that has passed can still fail, as when it calls done() twice. So the results are written last.
  process.on("exit", () => {
    for (const [test, status] of statuses) add(status, nameOf(test));
  });
  patch(Runner.prototype, "emit", (emit) => function (event, test) {
    runner = runner || this;
    if (this !== runner) return emit.apply(this, arguments);
    if (event === "fail" && test.type !== "test") add("error", nameOf(test) + " failed");
    else if (event === "fail") statuses.set(test, "failed");
    else if (event === "pass" && !statuses.has(test)) statuses.set(test, "passed");
    else if (event === "pending") statuses.set(test, "skipped");
    else if (event === "end" && (!this.failures || statuses.size >= this.total)) add("end");
    return emit.apply(this, arguments);
  });
}
`,NODE_TEST_HOOK=String.raw`
function watchNodeTest() {
  const { Readable, Stream } = require("stream");
  let stream, listener;
  const emit = function (type, data) {
    if (typeof type === "string" && type.startsWith("test:") && this.constructor.name === "TestsStream") {
      if (!hasLeft) {
        stream = this;
        listener = nodeTestListener(openLog("node:test", "--test"));
        patch(stream, "emit", () => emit);
      }
      if (this === stream) listener(type, data);
    }
    return Stream.prototype.emit.apply(this, arguments);
  };
  patches.push(patch(Readable.prototype, "emit", () => emit));
}

function nodeTestListener(add) {
  const folder = process.cwd();
  const titles = [];
  const waiting = new Map();
  let hasFailed = false;
  process.on("exit", () => {
    // Node says nothing of a file that crashes after one of its tests has failed.
    for (const [file, count] of waiting) if (count > 0 && hasFailed) add("error", file + " ended early");
    add("end");
  });
  return (type, { name = "", nesting, file = "", skip, todo, expectFailure, details = {}, message } = {}) => {
    file = file.startsWith("file:") ? require("url").fileURLToPath(file) : file;
    const isFile = nesting === 0 && resolve(folder, name) === (file || name);
    const count = (change) => isFile || waiting.set(file, (waiting.get(file) || 0) + change);
    if (type === "test:enqueue") count(1);
    if (type === "test:start") titles.splice(nesting, Infinity, name);
    if (type === "test:diagnostic" && /^Error: .* asynchronous activity after the test ended/.test(message)) {
      add("error", "node:test caught an error after a test had ended");
    }
    if (type !== "test:pass" && type !== "test:fail") return;
    count(-1);
    const names = isFile ? [file || name] : [file, ...titles.slice(0, nesting), name];
    const isIgnored = [skip, todo].some((reason) => reason !== undefined && reason !== false);
    const isRed = type === "test:fail" && !isIgnored;
    hasFailed = hasFailed || isRed;
    if (isRed && (isFile || details.type === "suite")) {
      if ((details.error || {}).failureType !== "subtestsFailed") add("error", names.join(" > ") + " failed outside its tests");
    } else if (details.type !== "suite") {
      add(isRed ? "failed" : isIgnored || expectFailure ? "skipped" : "passed", ...names);
    }
  };
}
`,VITEST_HOOK=String.raw`
async function loadVitest(url, context, nextLoad) {
  const loaded = await nextLoad(url, context);
  if (!url.includes("/vitest/dist/") || !/^(class Vitest|\w+ Vitest = class) \{/m.test(loaded.source)) return loaded;
  return { ...loaded, source: loaded.source + '\n;process.emit("harness:vitest", Vitest);' };
}

function watchVitest(program) {
  if (!/\/vitest\/(vitest\.mjs|dist\/cli\.m?js)$/.test(program)) return;
  process.once("harness:vitest", (Vitest) => patch(Vitest.prototype, "start", (start) => async function (...args) {
    if (hasLeft || this.mode === "benchmark") return start.apply(this, args);
    const add = openLog("vitest");
    for (const { config } of [this, ...(this.projects || [])]) config.bail = 0;
    // Some versions throw when no file matches, and then pass.
    const outcome = await start.apply(this, args).catch((error) => {
      if (error && error.code === "VITEST_FILES_NOT_FOUND") add("end");
      throw error;
    });
    for (const file of this.state.getFiles()) {
      addVitestTask(add, file, [file.filepath + (file.projectName ? " [" + file.projectName + "]" : "")]);
    }
    if (this.state.getUnhandledErrors().length > 0) add("error", "vitest caught an unhandled error");
    add("end");
    return outcome;
  }));
  Module.register("data:text/javascript," + encodeURIComponent("export const load = " + loadVitest));
}

function addVitestTask(add, { tasks, fails, result }, names) {
  const { state, errors = [] } = result || {};
  if (!tasks) return add(state === "fail" ? "failed" : state === "pass" && !fails ? "passed" : "skipped", ...names);
  if (state === "fail" && errors.length > 0) add("error", names.join(" > ") + " failed outside its tests");
  for (const task of tasks) addVitestTask(add, task, [...names, task.name]);
}
`,node={files:{"node_modules/hook.cjs":String.raw`
const { appendFileSync, realpathSync } = require("fs");
const Module = require("module");
const { basename, dirname, resolve } = require("path");
const { stringify } = JSON;

const root = dirname(__dirname);
const patches = [];
let hasLeft = false;

function patch(target, method, wrap) {
  const own = Object.getOwnPropertyDescriptor(target, method);
  const value = wrap(target[method]);
  Object.defineProperty(target, method, { value, writable: true, configurable: true });
  return () => target[method] === value && (own ? Object.defineProperty(target, method, own) : delete target[method]);
}

function drop(variable, separator, entry) {
  const all = separator + (process.env[variable] || "") + separator;
  const rest = all.split(separator + entry + separator).join(separator).slice(1, -1);
  if (rest) process.env[variable] = rest;
  else delete process.env[variable];
}

/** Tests see their usual environment, and a runner that they start is not recorded. */
function leave() {
  hasLeft = true;
  drop("NODE_OPTIONS", " ", '--require "' + root + '/node_modules/hook.cjs"');
  drop("PYTHONPATH", ":", root + "/python");
  drop("PATH", ":", root + "/bin");
  drop("HARNESS_RESULTS", ":", root);
  for (const undo of patches.splice(0)) undo();
}

function write(file, kind, text) {
  try {
    appendFileSync(root + "/logs/" + file, stringify([kind, text]) + "\n");
  } catch (error) {
    // The run will be reported as unfinished.
  }
}

/** In a package's script such as "mocha && eslint .", a failing test keeps the rest from running. */
function cutShortBy(word) {
  const { npm_lifecycle_script: script = "", npm_lifecycle_event: name } = process.env;
  const commands = script.split("&&").slice(0, -1);
  const isFollowed = commands.some((command) => command.split(/[\s/]+/).includes(word));
  return isFollowed && resolve("package.json") + ': the rest of the script "' + name + '" did not run';
}

function openLog(runner, word = runner) {
  const file = "node." + process.pid + "-" + Math.random();
  let cutShort = cutShortBy(word);
  leave();
  write(file, "start", runner);
  return (kind, ...names) => {
    write(file, kind, names.filter(Boolean).join(" > "));
    if (!cutShort || (kind !== "failed" && kind !== "error")) return;
    write(file, "error", cutShort);
    cutShort = false;
  };
}

function watchPackageManager(program) {
  const [, manager] = /^(npm|pnpm|yarn)(-cli|-[\d.]+)?(\.[cm]?js)?$/.exec(basename(program)) || [];
  if (!manager) return;
  const words = process.argv.slice(2);
  const cutShort = cutShortBy(words.find((word) => !/^(-|run$)/.test(word)));
  if (cutShort) process.on("exit", (code) => code && write("script." + process.pid, "error", cutShort));
  if (manager === "pnpm" && /^(run )?(-r|--recursive)( --\S+)*( run)? test/.test(words.join(" "))) {
    process.argv.splice(2, 0, "--no-bail");
  }
}
${NODE_TEST_HOOK}${JEST_HOOK}${VITEST_HOOK}${MOCHA_HOOK}
if (process.env.NODE_TEST_CONTEXT) leave();
else if (require("worker_threads").isMainThread) {
  let program = process.argv[1] || "";
  try {
    program = realpathSync(program);
  } catch (error) {
    // It has no extension, or is in one of Yarn's archives.
  }
  for (const hook of [watchNodeTest, watchJest, watchVitest, watchMocha, watchPackageManager]) {
    try {
      hook(program);
    } catch (error) {
      // A version that the hook does not fit runs unrecorded.
    }
  }
}
`},shims:{node:'if [[ " $* ${NODE_OPTIONS-}" =~ " --"(experimental-)?permission ]]; then leave; else enter; fi'},async*read(recorded){let hasRun=!1;for await(const run of readHookLogs(recorded.logs("node")))hasRun=!0,yield run;hasRun&&(yield*readHookLogs(recorded.logs("script")))}},python={files:{"python/sitecustomize.py":`
import os, sys

HERE = os.path.dirname(os.path.abspath(__file__))
LOAD = """
def load(name):
    with open(HERE + "/" + name + ".hook") as file:
        exec(compile(file.read(), "<harness>", "exec"), globals())
load("watcher")
"""
if sys.version_info[0] > 2:
    exec(LOAD, {"__name__": "harness_results", "HERE": HERE})

# This file hides any other of its name, so it loads that one. Python expects an ImportError when there is none.
sys.path[:] = [entry for entry in sys.path if entry != HERE]
this = sys.modules.pop("sitecustomize")
import sitecustomize
`,"python/watcher.hook":`
import sys


class Watcher(object):
    hooks = {"_pytest.config": "pytest", "unittest.runner": "unittest", "tox": "tox"}

    def find_spec(self, name, path=None, target=None):
        hook = self.hooks.pop(name, None)
        if hook is None:
            return None
        import importlib.util
        spec = importlib.util.find_spec(name)
        loader = spec and spec.loader
        if isinstance(loader, type) or not hasattr(loader, "exec_module"):
            return spec

        def exec_module(module):
            del loader.exec_module
            loader.exec_module(module)
            attach(hook, module)

        loader.exec_module = exec_module
        return spec


def attach(hook, module):
    try:
        if "Log" not in globals():
            load("log")
        load(hook)
        install(module)
    except Exception:
        pass  # A version that the hook does not fit runs unrecorded.


sys.meta_path.insert(0, Watcher())
`,"python/log.hook":`
import os, sys
from json import dumps
from os import getpid, write

ROOT = os.path.dirname(HERE)
OUR_ENTRIES = [
    ("PYTHONPATH", ":", HERE),
    ("PATH", ":", ROOT + "/bin"),
    ("NODE_OPTIONS", " ", '--require "%s/node_modules/hook.cjs"' % ROOT),
    ("HARNESS_RESULTS", ":", ROOT),
]


class Log:
    # A runner that starts while another is running was started by a test.
    is_open = False

    def __init__(self, runner):
        self.pid = getpid()
        self.file = os.open("%s/logs/python.%s" % (ROOT, os.urandom(8).hex()), os.O_WRONLY | os.O_CREAT)
        self.variables = {name: os.environ[name] for name, _, _ in OUR_ENTRIES if name in os.environ}
        for name, separator, entry in OUR_ENTRIES:
            rest = (separator + os.environ.pop(name, "") + separator).replace(separator + entry + separator, separator)
            if rest[1:-1]:
                os.environ[name] = rest[1:-1]
        Log.is_open = True
        self.add("start", runner)

    def add(self, kind, text):
        try:
            if getpid() == self.pid:
                write(self.file, (dumps([kind, text]) + "\\n").encode())
        except OSError:
            pass  # A test closed the file, so the run will be reported as unfinished.

    def close(self, is_complete):
        if is_complete:
            self.add("end", "")
        os.environ.update(self.variables)
        Log.is_open = False
`,"python/pytest.hook":`
class PytestRecorder:
    def __init__(self, config):
        self.log = Log("pytest")
        self.statuses = {}
        self.failures = 0
        self.is_complete = False
        self.folder = os.getcwd()
        config.add_cleanup(lambda: self.log.close(self.is_complete))

    def name(self, report):
        return os.path.join(self.folder, report.nodeid)

    def pytest_configure(self, config):
        self.folder = str(getattr(config, "rootpath", None) or config.rootdir)
        given = getattr(config, "invocation_params", None)
        if config.option.maxfail and given and "--" not in given.args:
            # xdist's workers read the arguments again.
            object.__setattr__(given, "args", tuple(given.args) + ("--maxfail=0",))
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        self.is_complete = True

    def pytest_sessionstart(self):
        self.is_complete = False

    def pytest_collectreport(self, report):
        if report.failed:
            self.failures += 1
            self.log.add("error", self.name(report) + " could not be collected")

    def pytest_runtest_logreport(self, report):
        name = self.name(report)
        if report.failed and not hasattr(report, "wasxfail"):
            self.failures += 1
            self.statuses[name] = "failed"
            if hasattr(report, "context"):
                self.log.add("failed", name + " " + report.head_line.partition(" ")[2])
        elif report.outcome == "rerun":
            self.statuses.pop(name, None)
        elif (report.skipped or report.when == "call") and not hasattr(report, "context"):
            self.statuses.setdefault(name, "passed" if report.passed else "skipped")
        # A test whose xdist worker crashed has no teardown.
        if report.when not in ("setup", "call") and name in self.statuses:
            self.log.add(self.statuses.pop(name), name)

    def pytest_sessionfinish(self, session, exitstatus):
        self.is_complete = exitstatus in (0, 1, 5) and not (session.shouldstop or getattr(session, "shouldfail", False))
        if session.testsfailed > self.failures:
            self.log.add("error", "A pytest plugin failed the run")


def install(module):
    get_config = module.get_config

    def get_recorded_config(*args, **options):
        config = get_config(*args, **options)
        if not Log.is_open and not {"--version", "-V", "--help", "-h", "--collect-only", "--co"} & set(sys.argv):
            config.pluginmanager.register(PytestRecorder(config), "harness-results")
        return config

    module.get_config = get_recorded_config
`,"python/unittest.hook":`
UNITTEST_STATUSES = {
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
}


def listen_to_unittest(result, log):
    folder = os.getcwd()
    statuses = {}

    def name(test):
        return os.path.join(folder, test.id().replace("__main__.", os.path.relpath(sys.argv[0], folder) + "::"))

    def note(status, test, *details):
        kind = type(test).__name__
        if kind in ("_FailedTest", "_ErrorHolder") and status == "failed":
            log.add("error", name(test).replace("unittest.loader._FailedTest.", "") + " could not be run")
        elif kind != "_SubTest" and statuses.get(name(test)) != "failed":
            statuses[name(test)] = status

    def note_subtest(test, subtest, error):
        if error:
            log.add("failed", name(subtest))
        if error or name(test) not in statuses:
            note("failed" if error else "passed", test)

    def finish(test):
        if name(test) in statuses:
            log.add(statuses.pop(name(test)), name(test))

    def before(method, listener):
        original = getattr(result, method)

        def both(*args, **options):
            try:
                listener(*args)
            except Exception:
                pass  # A test may have replaced what the listener uses.
            return original(*args, **options)

        setattr(result, method, both)

    for method, status in UNITTEST_STATUSES.items():
        before(method, lambda *args, status=status: note(status, *args))
    before("addSubTest", note_subtest)
    before("stopTest", finish)
    return result


def install(module):
    run = module.TextTestRunner.run

    def run_recorded(self, test):
        if Log.is_open:
            return run(self, test)
        log, result, make_result = Log("unittest"), None, self._makeResult
        self.failfast = False
        self._makeResult = lambda: listen_to_unittest(make_result(), log)
        try:
            result = run(self, test)
            return result
        finally:
            del self._makeResult
            log.close(result is not None and not result.shouldStop)

    module.TextTestRunner.run = run_recorded
`,"python/tox.hook":`
def install(tox):
    import subprocess
    start = subprocess.Popen.__init__

    def start_with_hook(self, *args, **options):
        env = options.get("env")
        if env and not Log.is_open and HERE not in env.get("PYTHONPATH", ""):
            options["env"] = dict(env, PYTHONPATH=":".join(filter(None, [HERE, env.get("PYTHONPATH")])))
        start(self, *args, **options)

    subprocess.Popen.__init__ = start_with_hook
`},shims:Object.fromEntries(["python","python3","pytest","coverage","tox","nox","uv","poetry","pdm","hatch"].map(program=>[program,"enter"])),read:recorded=>readHookLogs(recorded.logs("python"))};var shell_word=__webpack_require__(34165);const FUNCTIONS=`
node_hook="--require \\"$HARNESS_RESULTS/node_modules/hook.cjs\\""
python_hook=$HARNESS_RESULTS/python
without() {
  local variable=$1 entry=$3$2$3 separator=$3
  rest=$separator\${!variable-}$separator
  while [[ $rest == *"$entry"* ]]; do rest=\${rest%%"$entry"*}$separator\${rest#*"$entry"}; done
  rest=\${rest#"$separator"}
  rest=\${rest%"$separator"}
}
drop() { without "$@"; if [[ $rest ]]; then export "$1=$rest"; else unset "$1"; fi; }
drop_hooks() { drop NODE_OPTIONS "$node_hook" " "; drop PYTHONPATH "$python_hook" :; }
enter() {
  drop_hooks
  export NODE_OPTIONS="\${NODE_OPTIONS:+$NODE_OPTIONS }$node_hook" PYTHONPATH="$python_hook\${PYTHONPATH:+:$PYTHONPATH}"
}
leave() { drop_hooks; drop PATH "$HARNESS_RESULTS/bin" :; export -n HARNESS_RESULTS; }
new_log() { log=$(mktemp "$HARNESS_RESULTS/logs/$1.XXXXXX"); }
`,FIND_PROGRAM=`
[[ \${HARNESS_SHIM-} != "$$ $name" ]] || drop PATH "$HARNESS_RESULTS/bin" :
export HARNESS_SHIM="$$ $name"
without PATH "$HARNESS_RESULTS/bin" :
real=$(PATH=$rest type -P "$name") || { echo "$name: command not found" >&2; exit 127; }
`,SETS_DEFAULT=/(NODE_OPTIONS|PYTHONPATH)( *[?]=|:-|:=)/,MAKE=`! grep -qsE '${SETS_DEFAULT.source}' GNUmakefile [Mm]akefile || drop_hooks`;function filesFor(runners,dir){const start=`#!/usr/bin/env bash
export HARNESS_RESULTS=${(0,shell_word.r)(dir)}
. "$HARNESS_RESULTS/functions.sh"`,shims=[["make",MAKE],...runners.flatMap(({shims:shims2={}})=>Object.entries(shims2))];return[["functions.sh",FUNCTIONS],...runners.flatMap(({files={}})=>Object.entries(files)),...shims.map(([name,body])=>[`bin/${name}`,`${start}
name=${name}${FIND_PROGRAM}${body}
exec "$real" "$@"
`])]}function preludeFor(runners,dir,script){const once=['for shim in "$HARNESS_RESULTS"/bin/*; do type -P "${shim##*/}" || set -- "$@" "$shim"; done; rm -f "$@"',...runners.flatMap(({prelude})=>prelude??[]),': >"$HARNESS_RESULTS/started"','. "$HARNESS_RESULTS/functions.sh"'],hooks=SETS_DEFAULT.test(script)?":":'enter; printf "export %s=%q; " NODE_OPTIONS "$NODE_OPTIONS" PYTHONPATH "$PYTHONPATH"';return[`export HARNESS_RESULTS=${(0,shell_word.r)(dir)}`,`eval "$({ ${once.join("; ")}; } &>/dev/null; ${hooks})"`,'PATH="$HARNESS_RESULTS/bin:$PATH"; '].join("; ")}const RUNNERS=[python,node,bun,go,cargo,maven,gradle,ctest],OTHER_FAILURES=[[/^(ERROR|Jest): .*[Cc]overage .*threshold|^(ERROR: )?Coverage failure: |^FAIL Required test coverage|^\W*Error: [\d.]+% \w+ coverage does not meet/,"Coverage is below its threshold"],[/^\s*\[?ERR_PNPM_RECURSIVE_\w+_FIRST_FAIL/,"pnpm stopped at the first package that failed"],[/^ {2}(\S+): FAIL code /,"tox's environment $1 failed"],[/^nox > Session (\S+) failed/,"nox's session $1 failed"]],CONFINED_DIR="/test-results",MAX_LINE_LENGTH=2e3,MAX_LINES=2e5,WEIGHT={skipped:0,passed:1,failed:2};class MatchingLines{patterns;lines=[];unfinished="";constructor(patterns){this.patterns=patterns}add(text){const lines=(this.unfinished+text).split(`
`).map(line=>line.slice(0,MAX_LINE_LENGTH));this.unfinished=lines.pop()??"";for(const line of lines.map(external_node_util_.stripVTControlCharacters))this.lines.length<MAX_LINES&&this.patterns.some(pattern=>pattern.test(line))&&this.lines.push(line)}}function stable(name,checkout){return name.replaceAll(`${checkout.commandDir}/`,"").replaceAll(checkout.dir,"").replace(/(?<= at 0x)[\da-f]{6,}|(?<=[\w;]@)[\da-f]{5,8}\b(?!\.)/g,"\u2026").replace(new RegExp("\\p{Cc}+","gu")," ")}function merge(runs,checkout){const tests=new Map;for(const run of runs){const counts=new Map;for(const[rawTitle,status]of run.tests){const title=stable(rawTitle,checkout),count=(counts.get(title)??0)+1;counts.set(title,count);const name=count===1?title:`${title} (#${count})`;WEIGHT[status]>=WEIGHT[tests.get(name)??"skipped"]&&tests.set(name,status)}}const errors=runs.flatMap(run=>run.errors.map(error=>stable(error,checkout)));return{tests,errors:[...new Set(errors)].sort()}}async function readRuns(runners,dir,workDir,lines){const startedMs=(await(0,promises_.lstat)((0,external_node_path_.join)(dir,"started")).catch(()=>null))?.mtimeMs??1/0,runs=[];async function*logs(kind){for await(const{text}of writtenFiles((0,external_node_path_.join)(dir,"logs"),0,path=>path.startsWith(`${kind}.`)))text===null?runs.push({tests:[],errors:[`The results from ${kind} are too large to read`]}):yield text}const written=matches=>writtenFiles(workDir,startedMs,matches);for(const runner of runners){const own=lines.filter(line=>runner.lines?.test(line));for await(const run of runner.read({logs,written,lines:own}))runs.push(run)}return runs}async function runRecorded(checkout,script,{reports,...options}){const runners=reports.length>0?[...RUNNERS,junitReports(reports)]:RUNNERS,output=new MatchingLines([...runners.flatMap(({lines})=>lines??[]),...OTHER_FAILURES.map(([line])=>line)]),dir=(0,external_node_path_.join)(checkout.dir,"results"),commandDir=checkout.commandDir===checkout.workDir?dir:CONFINED_DIR;try{const files=filesFor(runners,commandDir),folders2=new Set(["logs",...files.map(([path])=>(0,external_node_path_.dirname)(path))]);await Promise.all([...folders2].map(folder=>(0,promises_.mkdir)((0,external_node_path_.join)(dir,folder),{recursive:!0}))),await Promise.all(files.map(([path,text])=>(0,promises_.writeFile)((0,external_node_path_.join)(dir,path),text,{mode:493})));const result=await checkout.run(preludeFor(runners,commandDir,script)+script,"write",{...options,mounts:[...options.mounts??[],{source:dir,target:commandDir,writable:!0}],onOutput(text){output.add(text),options.onOutput?.(text)}});output.add(`
`);const runs=await readRuns(runners,dir,checkout.workDir,output.lines);if(runs.length===0)return{...result,results:null};const errors=OTHER_FAILURES.flatMap(([pattern,error])=>output.lines.flatMap(line=>pattern.exec(line)?.[0].replace(pattern,error)??[]));return result.exitCode!==0&&runs.push({tests:[],errors}),{...result,results:merge(runs,checkout)}}finally{await(0,folders.TF)(dir)}}var strict=__webpack_require__(39106);const OUTPUT_LENGTH={passed:500,failed:6e3};function toResult(command,tree,result,isRerun){const passed=result.exitCode===0&&!result.timedOut;return{command,tree,passed,exit_code:result.exitCode,timed_out:result.timedOut,flaky:passed&&isRerun,duration_ms:Math.round(result.durationMs),output:(0,clip.$)(result.output,passed?OUTPUT_LENGTH.passed:OUTPUT_LENGTH.failed)}}async function watch(checkout,files){const stamps=()=>Promise.all(files.map(path=>(0,folders.Zs)((0,external_node_path_.join)(checkout.workDir,path)))),before=await stamps();return async()=>{const after=await stamps();return[...files.filter((_,position)=>after[position]!==null&&after[position]!==before[position]),...await checkout.newFiles()]}}async function inFreshCheckout(setups,{commit,addedFiles},leftovers,use){const{checkout,failure}=await setups.checkOut(commit);try{if(failure)return await use(()=>Promise.resolve({...failure,results:null}));const written=await watch(checkout,addedFiles),value=await use(async(script,{reports,...options})=>reports?runRecorded(checkout,(0,strict.B)(script),{...options,reports}):{...await checkout.run((0,strict.B)(script),"write",options),results:null});for(const path of await written())leftovers.add(path);return value}finally{await checkout.dispose()}}async function runChecks(setups,subject,commands,{retries,...options}){const leftovers=new Set;async function check(command,rerun){options.signal?.throwIfAborted();const ended=await inFreshCheckout(setups,subject,leftovers,run=>run(command,options)),result=toResult(command,subject.tree,ended,rerun>0);return result.passed||result.timed_out||rerun>=retries?result:check(command,rerun+1)}const results=[];for(const command of commands)results.push(await check(command,0));return{results,leftovers:[...leftovers].sort()}}}),16558:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{J:()=>CacheEntry,p:()=>copyDownloads});var node_crypto__WEBPACK_IMPORTED_MODULE_0__=__webpack_require__(77598),node_fs_promises__WEBPACK_IMPORTED_MODULE_1__=__webpack_require__(51455),node_path__WEBPACK_IMPORTED_MODULE_2__=__webpack_require__(76760),_run_failure_js__WEBPACK_IMPORTED_MODULE_3__=__webpack_require__(51472),_run_waits_js__WEBPACK_IMPORTED_MODULE_4__=__webpack_require__(86488),_ecosystems_all_js__WEBPACK_IMPORTED_MODULE_5__=__webpack_require__(44684),_ecosystems_python_tools_js__WEBPACK_IMPORTED_MODULE_6__=__webpack_require__(50512),_folders_js__WEBPACK_IMPORTED_MODULE_7__=__webpack_require__(86967);const DOWNLOAD_FOLDERS=_ecosystems_all_js__WEBPACK_IMPORTED_MODULE_5__.S.flatMap(({downloads})=>downloads),TOOLCHAIN_VERSIONS="{ node --version; python3 --version; go env GOVERSION; rustc --version; bun --version; java --version; } 2>/dev/null",TOOLCHAIN_TIMEOUT_MS=3e4;function copyDownloads(fromHome,toHome){return(0,_folders_js__WEBPACK_IMPORTED_MODULE_7__.fX)(DOWNLOAD_FOLDERS,fromHome,toHome)}class CacheEntry{cache;key;site;log;constructor(cache,key,site,log){this.cache=cache,this.key=key,this.site=site,this.log=log}static async of(cache,recipe,base,site,log){const{output}=await base.run(TOOLCHAIN_VERSIONS,"read",{timeoutMs:TOOLCHAIN_TIMEOUT_MS}),inputs=JSON.stringify([recipe.key,output,site.sandbox.confined]),digest=(0,node_crypto__WEBPACK_IMPORTED_MODULE_0__.createHash)("sha256").update(inputs).digest("hex");return new CacheEntry(cache,`harness-setup-${process.platform}-${process.arch}-${digest}`,site,log)}exists(){return this.attempt("read",()=>this.cache.has(this.key))}restoreTo(checkout){return this.attempt("restored",async dir=>{if(!await this.cache.restore(this.key,dir))return!1;const parts=await(0,node_fs_promises__WEBPACK_IMPORTED_MODULE_1__.readdir)(dir);return parts.includes("home")&&await(0,_folders_js__WEBPACK_IMPORTED_MODULE_7__.C)(`${dir}/home/.`,checkout.homeDir),parts.includes("work")&&await(0,_folders_js__WEBPACK_IMPORTED_MODULE_7__.C)(`${dir}/work/.`,checkout.workDir),!0})}save({checkout,created}){const names=this.site.sandbox.confined?["node_modules","vendor",".venv","venv"]:["node_modules","vendor"],folders=created.filter(path=>names.includes((0,node_path__WEBPACK_IMPORTED_MODULE_2__.basename)(path)));return this.attempt("saved",async dir=>(await(0,node_fs_promises__WEBPACK_IMPORTED_MODULE_1__.mkdir)((0,node_path__WEBPACK_IMPORTED_MODULE_2__.join)(dir,"home")),await copyDownloads(checkout.homeDir,(0,node_path__WEBPACK_IMPORTED_MODULE_2__.join)(dir,"home")),this.site.sandbox.confined&&await(0,_folders_js__WEBPACK_IMPORTED_MODULE_7__.fX)([_ecosystems_python_tools_js__WEBPACK_IMPORTED_MODULE_6__.oK],checkout.homeDir,(0,node_path__WEBPACK_IMPORTED_MODULE_2__.join)(dir,"home")),await(0,_folders_js__WEBPACK_IMPORTED_MODULE_7__.fX)(folders,checkout.workDir,(0,node_path__WEBPACK_IMPORTED_MODULE_2__.join)(dir,"work")),this.cache.save(this.key,dir)))}async attempt(verb,action){const dir=await(0,node_fs_promises__WEBPACK_IMPORTED_MODULE_1__.mkdtemp)((0,node_path__WEBPACK_IMPORTED_MODULE_2__.join)(this.site.root,"cache-"));try{return await(0,_run_waits_js__WEBPACK_IMPORTED_MODULE_4__.fm)(`the dependency cache is being ${verb}`,action(dir))}catch(error){return this.log.warn(`The dependency cache could not be ${verb}, so the run goes on without it: ${(0,_run_failure_js__WEBPACK_IMPORTED_MODULE_3__.bD)(error)}`),!1}finally{await(0,_folders_js__WEBPACK_IMPORTED_MODULE_7__.TF)(dir)}}}}),78805:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{Yh:()=>isManifest,cH:()=>recordsDependencies,pR:()=>JUNK,yg:()=>isDependency,ze:()=>isJunk});var _git_path_patterns_js__WEBPACK_IMPORTED_MODULE_1__=__webpack_require__(6806),_ecosystems_all_js__WEBPACK_IMPORTED_MODULE_0__=__webpack_require__(44684);const LOCK_FILES=["*.lock","*.lockb","package-lock.json","npm-shrinkwrap.json","pnpm-lock.yaml","go.sum","go.work.sum"],MANIFESTS=[...LOCK_FILES,..._ecosystems_all_js__WEBPACK_IMPORTED_MODULE_0__.S.flatMap(({manifests,inputs,isLastResort})=>isLastResort?inputs:[...manifests,...inputs]),"Gemfile","composer.json",".tool-versions"],DEPENDENCIES=["node_modules",".pnp.*",".yarn",".pnpm-store","**/.husky/_",".venv","*.egg-info",".tox",".pdm-python",".pdm-build",".gradle"],JUNK=["node_modules",".venv","*.egg-info","__pycache__","*.pyc",".pytest_cache",".mypy_cache",".ruff_cache",".tox",".nox",".hypothesis",".coverage",".nyc_output",".eslintcache",".gradle",".DS_Store"],isManifest=(0,_git_path_patterns_js__WEBPACK_IMPORTED_MODULE_1__.k)(MANIFESTS),isJunk=(0,_git_path_patterns_js__WEBPACK_IMPORTED_MODULE_1__.k)(JUNK),isDependency=(0,_git_path_patterns_js__WEBPACK_IMPORTED_MODULE_1__.k)([...DEPENDENCIES,...LOCK_FILES,"venv","vendor","__pycache__"]),recordsDependencies=(0,_git_path_patterns_js__WEBPACK_IMPORTED_MODULE_1__.k)([...MANIFESTS,"vendor/","**/.yarn/cache/"])}),54376:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{iw:()=>NO_USER_SETTINGS,mS:()=>objectFormatOf,y$:()=>createStore});var node_fs_promises__WEBPACK_IMPORTED_MODULE_0__=__webpack_require__(51455),_git_git_js__WEBPACK_IMPORTED_MODULE_1__=__webpack_require__(80051);const SHA256_LENGTH=64,NO_USER_SETTINGS={PATH:process.env.PATH,GIT_CONFIG_GLOBAL:"/dev/null",GIT_CONFIG_NOSYSTEM:"1"},objectFormatOf=id2=>id2.length===SHA256_LENGTH?"sha256":"sha1";async function createStore(dir,commit){await(0,node_fs_promises__WEBPACK_IMPORTED_MODULE_0__.mkdir)(dir,{recursive:!0});const store=new _git_git_js__WEBPACK_IMPORTED_MODULE_1__.T(dir,NO_USER_SETTINGS);return await store.text(["init","--quiet","--bare","--template=",`--object-format=${objectFormatOf(commit)}`]),store}}),21231:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{Kp:()=>findProgram,Mc:()=>entriesOf,UO:()=>isWithin,Vd:()=>isProgram,Ye:()=>realPath,b6:()=>textOf,c0:()=>searchFolders});var node_fs__WEBPACK_IMPORTED_MODULE_0__=__webpack_require__(73024),node_path__WEBPACK_IMPORTED_MODULE_1__=__webpack_require__(76760);function isWithin(path,folder){return path===folder||folder==="/"||path.startsWith(`${folder}/`)}function realPath(path){try{return node_fs__WEBPACK_IMPORTED_MODULE_0__.realpathSync.native(path)}catch{return null}}function entriesOf(folder){try{return(0,node_fs__WEBPACK_IMPORTED_MODULE_0__.readdirSync)(folder,{withFileTypes:!0})}catch{return[]}}function textOf(path){try{return(0,node_fs__WEBPACK_IMPORTED_MODULE_0__.readFileSync)(path,"utf8")}catch{return""}}function isProgram(path){try{return(0,node_fs__WEBPACK_IMPORTED_MODULE_0__.accessSync)(path,node_fs__WEBPACK_IMPORTED_MODULE_0__.constants.X_OK),(0,node_fs__WEBPACK_IMPORTED_MODULE_0__.statSync)(path).isFile()}catch{return!1}}function searchFolders(searchPath=""){return searchPath.split(node_path__WEBPACK_IMPORTED_MODULE_1__.delimiter).filter(folder=>(0,node_path__WEBPACK_IMPORTED_MODULE_1__.isAbsolute)(folder))}function findProgram(name,searchPath){return searchFolders(searchPath).map(folder=>(0,node_path__WEBPACK_IMPORTED_MODULE_1__.join)(folder,name)).find(isProgram)}}),64026:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{x:()=>Host});var node_os__WEBPACK_IMPORTED_MODULE_0__=__webpack_require__(48161),node_path__WEBPACK_IMPORTED_MODULE_1__=__webpack_require__(76760),_host_paths_js__WEBPACK_IMPORTED_MODULE_2__=__webpack_require__(21231);const KERNEL_AND_SOCKETS=["/run","/var/run","/proc","/sys","/dev"],SHARED_FOLDERS=["/etc","/tmp","/var/tmp","/var/lib","/home"],PRIVATE_IN_HOME=[".config",".ssh",".cache",".local/share"];class Host{env;home;homes;hidden;forbidden;tooWide;constructor(env,hidden){this.env=env,this.home=(0,node_path__WEBPACK_IMPORTED_MODULE_1__.resolve)(env.HOME||(0,node_os__WEBPACK_IMPORTED_MODULE_0__.homedir)()),this.homes=withRealPaths([this.home,...accountHome()]).filter(home=>home!=="/"),this.hidden=withRealPaths(env.RUNNER_TEMP?[...hidden,env.RUNNER_TEMP]:hidden),this.forbidden=[...this.hidden,...KERNEL_AND_SOCKETS];const privateFolders=this.homes.flatMap(home=>PRIVATE_IN_HOME.map(name=>(0,node_path__WEBPACK_IMPORTED_MODULE_1__.join)(home,name)));this.tooWide=[...SHARED_FOLDERS,...privateFolders]}secretPaths(){return[...new Set([...this.hidden,...this.homes].flatMap(path=>(0,_host_paths_js__WEBPACK_IMPORTED_MODULE_2__.Ye)(path)??[]))]}mayShow(path){const real=(0,_host_paths_js__WEBPACK_IMPORTED_MODULE_2__.Ye)(path);return real===null?!1:[path,real].every(form=>!this.forbidden.some(folder=>(0,_host_paths_js__WEBPACK_IMPORTED_MODULE_2__.UO)(form,folder))&&!this.tooWide.some(folder=>(0,_host_paths_js__WEBPACK_IMPORTED_MODULE_2__.UO)(folder,form)))}programFolders(){const folders=(0,_host_paths_js__WEBPACK_IMPORTED_MODULE_2__.c0)(this.env.PATH).flatMap(folder=>(0,_host_paths_js__WEBPACK_IMPORTED_MODULE_2__.Ye)(folder)??[]);return[...new Set(folders)].filter(folder=>this.mayShow(folder))}}function withRealPaths(paths){return[...new Set(paths.flatMap(path=>[(0,node_path__WEBPACK_IMPORTED_MODULE_1__.resolve)(path),(0,_host_paths_js__WEBPACK_IMPORTED_MODULE_2__.Ye)(path)??(0,node_path__WEBPACK_IMPORTED_MODULE_1__.resolve)(path)]))]}function accountHome(){try{const{uid,homedir}=(0,node_os__WEBPACK_IMPORTED_MODULE_0__.userInfo)();return uid>0&&/\/s?bin$/.test(homedir)?[]:[homedir]}catch{return[]}}}),32903:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{F:()=>versionManagers});var node_fs__WEBPACK_IMPORTED_MODULE_0__=__webpack_require__(73024),node_path__WEBPACK_IMPORTED_MODULE_1__=__webpack_require__(76760);const SHIMMED=["bin","libexec","shims","versions","version","plugins"],MANAGERS=[{variable:"PYENV_ROOT",inHome:".pyenv",parts:SHIMMED},{variable:"RBENV_ROOT",inHome:".rbenv",parts:SHIMMED},{variable:"NODENV_ROOT",inHome:".nodenv",parts:SHIMMED},{variable:"RUSTUP_HOME",inHome:".rustup",parts:["toolchains","settings.toml","update-hashes"]},{variable:"ASDF_DATA_DIR",inHome:".asdf",parts:["bin","lib","shims","installs","plugins"]},{variable:"MISE_DATA_DIR",inHome:".local/share/mise",parts:["shims","installs","plugins"]}];function versionManagers(host){return MANAGERS.flatMap(({variable,inHome,parts})=>{const root=(0,node_path__WEBPACK_IMPORTED_MODULE_1__.resolve)(host.env[variable]||(0,node_path__WEBPACK_IMPORTED_MODULE_1__.join)(host.home,inHome));return(0,node_fs__WEBPACK_IMPORTED_MODULE_0__.existsSync)(root)?[{variable,root,paths:parts.map(part=>(0,node_path__WEBPACK_IMPORTED_MODULE_1__.join)(root,part))}]:[]})}}),39106:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{B:()=>strictScript});var unbash__WEBPACK_IMPORTED_MODULE_0__=__webpack_require__(88989);const PIPE_FUNCTIONS="_drain() { local status=$?; command -p head -c 16000000 >/dev/null; return $status; }; _unless_cut_off() { local status=$?; ((status == 141)) || return $status; }; ";function withDrainedPipes(script){const insertions=[],visit=node=>{if(!(node.type==="Script"&&(node.errors?.length||node.source!==void 0))){if(node.type!=="Pipeline")return(0,unbash__WEBPACK_IMPORTED_MODULE_0__.dK)(node,visit);for(const[index,part]of node.commands.entries()){const ending=(part.type==="Command"&&index<node.commands.length-1?" || _unless_cut_off":"")+(index>0?"; _drain":"");ending&&insertions.push([part.pos,"{ "]),visit(part),ending&&insertions.push([part.end,`${ending}; }`])}}};if(visit((0,unbash__WEBPACK_IMPORTED_MODULE_0__.qg)(script)),insertions.length===0)return script;insertions.sort(([a],[b])=>a-b);const pieces=insertions.map(([at,text],index)=>text+script.slice(at,insertions[index+1]?.[0]));return PIPE_FUNCTIONS+script.slice(0,insertions[0]?.[0])+pieces.join("")}function strictScript(script){return`set -eo pipefail; ${withDrainedPipes(script)}`}}),70318:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{B:()=>Template});var promises_=__webpack_require__(51455),external_node_path_=__webpack_require__(76760),p_limit=__webpack_require__(70370),python_tools=__webpack_require__(50512),folders=__webpack_require__(86967),path_kinds=__webpack_require__(78805),external_node_child_process_=__webpack_require__(31421),consumers_=__webpack_require__(38321);async function pathsPrinted(program,args){const child=(0,external_node_child_process_.spawn)(program,args,{stdio:["ignore","pipe","ignore"],env:{...process.env,LC_ALL:"C"}}),exit=new Promise((resolve,reject)=>child.on("error",reject).on("close",resolve)),[output]=await Promise.all([(0,consumers_.text)(child.stdout),exit]);return output.split("\0").slice(0,-1)}class Relocation{origin;files;links;constructor(origin,files,links){this.origin=origin,this.files=files,this.links=links}static async scan(origin){const files=await pathsPrinted("grep",["-rlIF","--null","--exclude-dir=_cacache","-e",origin,origin]),links=new Map;for(const link of await pathsPrinted("find",[origin,"-type","l","-print0"])){const target=await(0,promises_.readlink)(link);target.startsWith(`${origin}/`)&&links.set((0,external_node_path_.relative)(origin,link),(0,external_node_path_.relative)(origin,target))}return new Relocation(origin,files.map(file=>(0,external_node_path_.relative)(origin,file)),links)}async applyTo(copy){const isThere=async path=>await(0,folders.jj)((0,external_node_path_.join)(path,".."))&&await(0,folders.Zs)(path)!==null,asBytes=path=>Buffer.from(path).toString("latin1");for(const file of this.files.map(path=>(0,external_node_path_.join)(copy,path))){if(!await isThere(file))continue;const content=await(0,promises_.readFile)(file,"latin1");if(!content.includes(asBytes(this.origin)))continue;const{mode}=await(0,promises_.stat)(file);await(0,promises_.chmod)(file,mode|128),await(0,promises_.writeFile)(file,content.split(asBytes(this.origin)).join(asBytes(copy)),"latin1")}for(const[path,target]of this.links){const link=(0,external_node_path_.join)(copy,path);await isThere(link)&&(await(0,promises_.rm)(link),await(0,promises_.symlink)((0,external_node_path_.join)(copy,target),link))}}}const COPIES_AT_ONCE=4;async function children(dir){return(await(0,promises_.readdir)(dir).catch(()=>[])).map(name=>(0,external_node_path_.join)(dir,name))}async function holdsCopiedSource(venv){for(const python of await children((0,external_node_path_.join)(venv,"lib"))){const packages=await children((0,external_node_path_.join)(python,"site-packages"));for(const info of packages.filter(path=>path.endsWith(".dist-info"))){const origin=await(0,promises_.readFile)((0,external_node_path_.join)(info,"direct_url.json"),"utf8").catch(()=>"");if(origin.includes('"dir_info"')&&!/"editable":\s*true/.test(origin))return!0}}return!1}async function holdsPrograms(homeDir){return(await Promise.all(["go/bin",".cargo/bin"].map(folder=>children((0,external_node_path_.join)(homeDir,folder))))).flat().length>0}class Template{checkout;created;modified;builtSource;relocation;constructor(checkout,created,modified,builtSource,relocation){this.checkout=checkout,this.created=created,this.modified=modified,this.builtSource=builtSource,this.relocation=relocation}static async of(checkout,confined){const created=await checkout.index.untracked(),modified=await checkout.index.modified(),venvs=created.filter(path=>/^\.?venv$/.test((0,external_node_path_.basename)(path))),folders2=[(0,external_node_path_.join)(checkout.homeDir,python_tools.oK),...venvs.map(venv=>(0,external_node_path_.join)(checkout.workDir,venv))],copies=await Promise.all(folders2.map(holdsCopiedSource)),builtSource=!created.every(path_kinds.yg)||!modified.every(path_kinds.Yh)||copies.includes(!0)||await holdsPrograms(checkout.homeDir),relocation=confined?null:await Relocation.scan(checkout.dir);return new Template(checkout,created,modified,builtSource,relocation)}async copyTo(target){for(const path of this.modified)await(0,promises_.rm)((0,external_node_path_.join)(target.workDir,path),{force:!0});await this.copyPaths([...this.created,...this.modified],target)}copyDependenciesTo(target){return this.copyPaths(this.created.filter(path_kinds.yg),target)}async copyPaths(paths,target){const copied=[];for(const path of paths){const destination=(0,external_node_path_.join)(target.workDir,path);!await(0,folders.Zs)(destination)&&await(0,folders.jj)((0,external_node_path_.dirname)(destination))&&copied.push(path)}const limit=(0,p_limit.A)(COPIES_AT_ONCE);await Promise.all([limit(folders.C,`${this.checkout.homeDir}/.`,target.homeDir),...copied.map(path=>limit(folders.C,(0,external_node_path_.join)(this.checkout.workDir,path),(0,external_node_path_.join)(target.workDir,path)))]),await this.relocation?.applyTo(target.dir);const mayBeCommitted=path=>(0,path_kinds.Yh)(path)||this.modified.includes(path);target.leaveOut(copied.filter(path=>!mayBeCommitted(path))),await target.leaveOutUntilWritten(copied.filter(mayBeCommitted))}}}),51587:((__unused_webpack___webpack_module__,__webpack_exports__,__webpack_require__)=>{__webpack_require__.d(__webpack_exports__,{v:()=>Workspaces});var external_node_crypto_=__webpack_require__(77598),promises_=__webpack_require__(51455),external_node_path_=__webpack_require__(76760),commits=__webpack_require__(2357),check_commands=__webpack_require__(97241),waits=__webpack_require__(86488),base_setup=__webpack_require__(39257),workspace_checkout=__webpack_require__(81593),checks=__webpack_require__(88906),ecosystem=__webpack_require__(30710),folders=__webpack_require__(86967),p_limit=__webpack_require__(70370),download=__webpack_require__(5351),git_git=__webpack_require__(80051),large_files=__webpack_require__(77986),external_node_fs_=__webpack_require__(73024),clip=__webpack_require__(40510);const MB=2**20,MOST_FILES=2e3;async function mentionsLfs({repository:{git},commit}){for(const{path,id:id2}of await git.listTree(commit))if((0,external_node_path_.basename)(path)===".gitattributes"&&(await git.object(id2))?.content.includes("filter=lfs"))return!0;return!1}class LargeContents{dir;limitMb;log;signal;pointers=new Map;unavailable=new Map;inTurn=(0,p_limit.A)(1);constructor(dir,limitMb,log,signal){this.dir=dir,this.limitMb=limitMb,this.log=log,this.signal=signal}async fill(parts){const files=(await Promise.all(parts.map(part=>this.filesOf(part)))).flat().sort((a,b)=>a.size-b.size);let room=this.limitMb*MB;const chosen=files.slice(0,MOST_FILES).filter(({size})=>(room-=size)>=0),filled=new Map;for(const part of new Set(chosen.map(file=>file.part))){const own=chosen.filter(file=>file.part===part);await this.inTurn(()=>this.obtain(part.repository,own));const paths=own.filter(({id:id2})=>!this.unavailable.has(id2)).map(({path})=>path);await part.index.fill(paths),filled.set(part,paths)}const note=(left,why)=>`These Git LFS files hold only their pointers: ${(0,clip.y)(left.map(({part,path})=>part.prefix+path))}. ${why}.`,notes=[...new Set(chosen.flatMap(({id:id2})=>this.unavailable.get(id2)??[]))].map(reason=>note(chosen.filter(({id:id2})=>this.unavailable.get(id2)===reason),`They could not be fetched: ${reason}`)),limit=`A checkout gets ${MOST_FILES} files and ${this.limitMb} MB (git.lfs_max_mb) at most`;return chosen.length<files.length&&notes.push(note(files.slice(chosen.length),limit)),{filled,notes}}async filesOf(part){if(!await mentionsLfs(part))return[];const files=[];for(const{path,blob}of await part.index.underLfs()){this.pointers.has(blob)||this.pointers.set(blob,(0,large_files.Z)((await part.repository.git.object(blob))?.content));const pointer=this.pointers.get(blob);pointer&&files.push({...pointer,part,path})}return files}async obtain({largeFiles,origin,baseCommit},pointers){const wanted=pointers.filter(({id:id2})=>!this.unavailable.has(id2)&&!(0,external_node_fs_.existsSync)((0,external_node_path_.join)(this.dir,id2)));if(wanted.length===0)return;this.log.info(`Getting ${wanted.length} Git LFS ${wanted.length===1?"file":"files"}`);const{found,reason}=await largeFiles.obtain(wanted,origin,baseCommit,this.signal);await(0,promises_.mkdir)(this.dir,{recursive:!0});for(const{id:id2}of wanted){const file=found.get(id2);file?await(0,promises_.copyFile)(file,(0,external_node_path_.join)(this.dir,id2),external_node_fs_.constants.COPYFILE_FICLONE):this.unavailable.set(id2,reason)}}}var workspace_repository=__webpack_require__(54376),git_remote=__webpack_require__(85433);const ANSWER_MS=1e4,FETCH_MS=3e5,SSH_URL=/^(?:(?:git\+)?ssh:\/\/(?:[^@/]+@)?([^/:]+)(?::\d+)?\/|(?:[^@/]+@)?([^/:]+):(?!\/\/)\/?)(.+)$/,ROOT_OF_URL=/^(?:[\w+]+:\/\/[^/]*|[^/]+:)?/;async function declaredIn(git,commit){const{stdout}=await git.attempt(["config","-z","--no-includes",`--blob=${commit}:.gitmodules`,"--list"]),byName=new Map;for(const setting of stdout.toString().split("\0")){const[,name,key="",value]=/^submodule\.(.+)\.(path|url|update)\n(.*)$/.exec(setting)??[];name!==void 0&&byName.set(name,{...byName.get(name),name,[key]:value})}return[...byName.values()]}function absolute(url,parent){if(!/^\.\.?\//.test(url))return url;if(parent===null)return null;const[root=""]=ROOT_OF_URL.exec(parent.url)??[];return root+external_node_path_.posix.join(parent.url.slice(root.length),url)}function overHttps(url,server){const[,long,short,path]=SSH_URL.exec(url.replace(/^git:\/\//,"ssh://"))??[],host2=long??short;return path===void 0?url:`${server&&host2===server.hostname?server.origin:`https://${host2}`}/${path}`}class SubmoduleOrigin{clones;remote;remotes;chosenByUser;constructor(clones,remote,remotes,chosenByUser){this.clones=clones,this.remote=remote,this.remotes=remotes,this.chosenByUser=chosenByUser}static async of(settings,{name,path="",url=""},parent,job){const clones=parent.clones.flatMap(dir=>[...name.split("/").includes("..")?[]:[(0,external_node_path_.join)(dir,"modules",name)],...(0,external_node_path_.basename)(dir)===".git"?[(0,external_node_path_.join)(dir,"..",path,".git")]:[]]),server=job?.token&&URL.canParse(job.url)?new URL(job.url):null,rewritten=url2=>settings.text(["ls-remote","--get-url","--",url2]),written=absolute(url,parent.remote),spellings=written?await rewritten(written)===written?[overHttps(written,server),written]:[written]:[],remotes=[],chosenByUser=new Set;for(const spelling of new Set(spellings)){const url2=await rewritten(spelling);url2!==spelling&&chosenByUser.add(url2),job&&server&&url2.startsWith(`${server.origin}/`)&&remotes.push({url:url2,token:job.token}),remotes.push({url:url2,token:null})}const[first]=spellings,remote=first?remotes.find(({url:url2})=>url2===first)??{url:first,token:null}:null;return new SubmoduleOrigin(clones.filter(external_node_fs_.existsSync),remote,remotes,chosenByUser)}async fetch(git,commit,signal){const fetchFrom=(remote,options,flags=["--depth=1"],refspec=commit)=>(0,download.R)(git,remote,["--no-tags",...flags],[refspec],{...options,signal,timeoutMs:FETCH_MS});for(const url of this.clones)if((await fetchFrom({url,token:null},{settings:["protocol.file.allow=always"]})).code===0)return null;let reason;for(const remote of this.remotes){const options=this.optionsFor(remote);let result=await git.attempt(["ls-remote","--",remote.url,"HEAD"],{...options,signal,timeoutMs:ANSWER_MS});if(result.code===0&&(result=await fetchFrom(remote,options)),/unadvertised object|dumb http/.test(result.stderr)&&await fetchFrom(remote,options,[],"+refs/heads/*:refs/heads/*"),await git.has(commit))return null;if(reason??=(0,download.A)(result),result.code===null)break}return reason??"its URL is missing, or is relative and the repository has no remote"}optionsFor(remote){const isTrusted=this.chosenByUser.has(remote.url);return{env:{...(0,git_remote.U)(remote),GIT_PROTOCOL_FROM_USER:isTrusted?"1":"0"},settings:remote.token===null?[]:["http.followRedirects=false"]}}}const FETCHES_AT_ONCE=8;class Submodules{top;areWanted;log;signal;declarations=new Map;fetched=new Map;inTurn=(0,p_limit.A)(FETCHES_AT_ONCE);constructor(top,areWanted,log,signal){this.top=top,this.areWanted=areWanted,this.log=log,this.signal=signal}at(commit){return this.within("",this.top,commit,this.top)}async within(prefix,{git},commit,parent){const links=(await git.listTree(commit)).filter(({type})=>type==="commit");if(links.length===0)return[];const{baseCommit}=parent,baseLinks=await parent.git.listTree(baseCommit),declaring=this.declarations.get(baseCommit)??declaredIn(parent.git,baseCommit);this.declarations.set(baseCommit,declaring);const declarations=await declaring,lists=links.map(async link=>{const path=prefix+link.path,declared=declarations.find(each=>each.path===link.path);if(!this.areWanted)return[{path,problem:"git.submodules is false"}];if(!declared)return[{path,problem:"the base's .gitmodules does not name it"}];if(declared.update==="none")return[{path,problem:".gitmodules says `update = none`"}];const repository=await this.fetch(path,declared,parent,link.id);if(typeof repository=="string")return[{path,problem:repository}];const self={path,repository,commit:link.id},baseLink=baseLinks.find(each=>each.type==="commit"&&each.path===link.path),atBase=baseLink&&await this.fetch(path,declared,parent,baseLink.id);return typeof atBase!="object"?[self]:[self,...await this.within(`${path}/`,repository,link.id,atBase)]});return(await Promise.all(lists)).flat()}fetch(path,declared,parent,commit){const{top}=this,start=async()=>{this.log.info(`Fetching the submodule ${path}`);const origin=await SubmoduleOrigin.of(top.git,declared,parent.origin,top.origin.remote);await(0,promises_.mkdir)((0,external_node_path_.join)(top.storeDir,"modules"),{recursive:!0});const plainGit=await(0,workspace_repository.y$)(await(0,promises_.mkdtemp)((0,external_node_path_.join)(top.storeDir,"modules","module-")),commit),git=new git_git.T(plainGit.dir),repository={git,plainGit,storeDir:git.dir,origin,largeFiles:new large_files.J(git),baseCommit:commit};return await origin.fetch(git,commit,this.signal)??repository},key=`${commit} ${path}`,fetching=this.fetched.get(key)??this.inTurn(start);return this.fetched.set(key,fetching),fetching}}const MAX_COMMITS=100,DEPTHS=[250,2500,1/0],PAST_MS=3e4,LAST_STEP_MS=1e4,MOST_MISSING=20,SILENT_MS=2e3;async function originOfCheckout(git,commonDir,remoteName){const written=await git.text(["config","--default=","--get",`remote.${remoteName}.url`]),url=written.startsWith(".")?(0,external_node_path_.resolve)(commonDir,"..",written):written;return{remote:url===""?null:{url,token:null},clones:[...new Set([git.dir,commonDir])]}}class History{repository;store;surroundings;submodules;largeContents;source;baseCommit;objects=new Set;missing=new Set;copied=new Set;edges=new Set;views=new Map;told=new Set;inTurn=(0,p_limit.A)(1);tags;constructor(repository,store,surroundings){this.repository=repository,this.store=store,this.surroundings=surroundings;const{config,log,signal}=surroundings;this.source=repository.git,this.baseCommit=repository.baseCommit,this.submodules=new Submodules(repository,config.git.submodules,log,signal),this.largeContents=new LargeContents((0,external_node_path_.join)(store.dir,"contents"),config.git.lfs_max_mb,log,signal)}static async create(git,baseCommit,dir,surroundings){const paths=await git.text(["rev-parse","--path-format=absolute","--git-common-dir","--git-path","objects"]),[commonDir=git.dir,objectsDir]=paths.split(`
`),[store,origin]=await Promise.all([(0,workspace_repository.y$)(dir,baseCommit),git.origin??originOfCheckout(git,commonDir,surroundings.config.git.remote)]),plainGit=new git_git.T(dir,{...workspace_repository.iw,GIT_OBJECT_DIRECTORY:objectsDir}),repository={git,plainGit,storeDir:dir,baseCommit,origin,largeFiles:new large_files.J(git)};return new History(repository,store,surroundings)}async add(commit){return this.views.get(commit)??this.inTurn(async()=>this.views.get(commit)??this.copy(commit))}async past(){const tags=await(this.tags??=this.fetchPast());return{shallow:await this.cuts(),tags}}warn(text){this.told.has(text)||this.surroundings.log.warn(text),this.told.add(text)}async fetchPast(){const{config,log}=this.surroundings;await this.add(this.baseCommit),await(0,promises_.writeFile)((0,external_node_path_.join)(this.store.dir,"shallow"),`${this.baseCommit}
`),await(0,promises_.writeFile)((0,external_node_path_.join)(this.store.dir,"refs","base"),`${this.baseCommit}
`);const own=this.source.origin?[]:[{url:this.source.dir,token:null}],{remote}=this.repository.origin,started=Date.now(),notice=setTimeout(()=>log.info("Fetching the repository's history"),SILENT_MS);let problem=null;try{for(const place of[...own,...remote?[remote,remote]:[]])if(problem=await this.deepen(place,started),problem===null||Date.now()-started>LAST_STEP_MS)break}finally{clearTimeout(notice)}if((await this.cuts()).length>0){const why=problem??`git.history_depth is ${config.git.history_depth}, or the clone is shallow`;log.info(`Commands see only the latest commits and their tags: ${why}.`)}return(await this.store.bytes(["for-each-ref","--format=%(objectname) %(refname)","refs/tags"])).toString()}async deepen(from,started){const{config,signal}=this.surroundings,withUserSettings=new git_git.T(this.store.dir);for(const depth of new Set(DEPTHS.map(step=>Math.min(step,config.git.history_depth)))){const spent=Date.now()-started;if(spent>LAST_STEP_MS)return"the rest would take too long to fetch";const options={signal,timeoutMs:PAST_MS-spent},result=await(0,download.R)(withUserSettings,from,[`--depth=${depth}`],[`${this.baseCommit}:refs/base`],options);if(result.code!==0)return(0,download.A)(result);if((await this.cuts()).length===0)break}return null}async cuts(){const fetched=await(0,promises_.readFile)((0,external_node_path_.join)(this.store.dir,"shallow"),"utf8").catch(()=>""),cuts=[];for(const id2 of new Set([...this.edges,...fetched.split(`
`).filter(Boolean)])){const[header=""]=String((await this.store.object(id2))?.content).split(`

`),parents=[...header.matchAll(/^parent (\w+)$/gm)].map(([,parent=""])=>this.store.has(parent));(await Promise.all(parents)).includes(!1)&&cuts.push(id2)}return cuts}async copy(commit){const range=[`--max-count=${MAX_COMMITS}`,"--topo-order",commit,`^${this.baseCommit}`],recent=commit===this.baseCommit?new Map:await this.describe(range),parents=[...recent.values()].flatMap(entry=>entry.parents),edge=[this.baseCommit,commit,...parents].filter(id2=>!recent.has(id2)),commits2=new Map(recent);for(const id2 of new Set(edge))commits2.set(id2,{tree:await this.source.treeOf(id2),parents:[]});const wanted=new Set;for(const[id2,{tree:tree2}]of commits2){if(this.copied.has(id2))continue;const entries=(await this.source.listTree(tree2)).filter(({type})=>type!=="commit");for(const object of[id2,tree2,...entries.map(entry=>entry.id)])this.objects.has(object)||wanted.add(object)}wanted.size>0&&await this.store.text(["index-pack","--stdin"],{input:await this.pack([...wanted])});for(const object of wanted)this.objects.add(object);for(const id2 of commits2.keys())this.copied.add(id2);for(const[id2,{parents:parents2}]of commits2)parents2.length===0&&this.edges.add(id2);const tree=await this.source.treeOf(commit),view={tree,size:(await this.source.listTree(tree)).length};return this.views.set(commit,view),view}async pack(ids2){const input=`${ids2.join(`
`)}
`;try{return await this.source.bytes(["pack-objects","--quiet","--stdout","--window=0"],{input})}catch(error){if(this.source.origin)throw error;const missing=(await this.source.text(["cat-file","--batch-check"],{input})).match(/^\w+(?= missing$)/gm);if(!missing||missing.length>MOST_MISSING)throw error;for(const id2 of missing)this.missing.add(id2);return this.pack(ids2.filter(id2=>!this.missing.has(id2)))}}async missingFiles(commit){return(this.missing.size>0?await this.source.listTree(commit):[]).filter(({id:id2})=>this.missing.has(id2)).map(({path})=>path)}async describe(revisions){const lines=(await this.source.text(["rev-list","--format=%H %T %P",...revisions,"--"])).split(`
`).filter(line=>line!==""&&!line.startsWith("commit "));return new Map(lines.map(line=>{const[id2="",tree="",...parents]=line.trim().split(" ");return[id2,{tree,parents}]}))}}var shell_word=__webpack_require__(34165);const ARCHIVE=/\.(tgz|tar|tbz|txz|tlz|zip|whl|tar\.\w+)(\[.*)?$/i,NPM_SETUP_OPTIONS=/(?<= )--(no-package-lock|legacy-peer-deps|ignore-scripts|force)(?![\w=-])/g,adds=(command,devOption)=>(words,dev)=>`${command}${dev?` ${devOption}`:""} ${words}`,REGISTRIES=[{manifests:["package.json"],name:/^(@\w[\w.-]*\/)?\w[\w.-]*(@[\w^~<>=*][\w.^~<>=*+-]*)?$/,example:"@scope/name@^1.2",managers:[{program:"npm",lockFiles:["package-lock.json","npm-shrinkwrap.json"],add:(words,dev,setup)=>adds(["npm install",...setup.match(NPM_SETUP_OPTIONS)??[]].join(" "),"--save-dev")(words,dev)},{program:"pnpm",lockFiles:["pnpm-lock.yaml","pnpm-workspace.yaml"],add:adds("pnpm add $([ -f pnpm-workspace.yaml ] && echo -w)","--save-dev")},{program:"yarn",lockFiles:["yarn.lock"],add:adds("yarn add $([[ $(yarn --version) = 1.* ]] && echo -W)","--dev")},{program:"bun",lockFiles:["bun.lock","bun.lockb"],add:adds("bun add","--dev")}]},{manifests:["requirements.txt","pyproject.toml","setup.py","setup.cfg","requirements-dev.txt","Pipfile"],name:/^\w[\w.-]*(\[[\w,.-]+\])?([<>=!~]=?\d[\w.*+!,<>=~-]*)?$/,example:"name[extra]>=1.2",managers:[{program:"pip"},{program:"uv",lockFiles:["uv.lock"],add:adds("uv add","--dev")},{program:"poetry",lockFiles:["poetry.lock"],add:adds("poetry add","--group dev")},{program:"pdm",lockFiles:["pdm.lock"],add:adds("pdm add","--dev")}]},{manifests:["go.mod"],name:/^([a-z\d][a-z\d-]*\.)+[a-z]+(\/\w[\w.~-]*)+(@\w[\w.+-]*)?$/,example:"golang.org/x/text@v0.14.0",managers:[{program:"go",add:words=>`go get ${words} && echo "Once the code imports it, call install with no packages to tidy go.mod."`}]},{manifests:["Cargo.toml"],name:/^\w[\w-]*(@[\d^~<>=*][\w.,^~<>=*+-]*)?$/,example:"name@1.2",managers:[{program:"cargo",add:(words,dev)=>`${adds("cargo add","--dev")(words,dev)} && cargo fetch`}]},{manifests:["pom.xml","build.gradle","build.gradle.kts"],name:/^\w[\w.-]*(:[\w.+-]+)*$/,example:"group:artifact:1.2",managers:[{program:"Maven or Gradle"}]}];function managerOf({managers},has,folder,setup){const isUsed=({program})=>new RegExp(`(^|[\\s;&|(])${program}( (?!pip )|$)`,"m").test(setup);for(let dir=folder;;dir=external_node_path_.posix.dirname(dir)){const locked=managers.filter(({lockFiles})=>lockFiles?.some(name=>has(external_node_path_.posix.join(dir,name)))),manager=locked.findLast(isUsed)??locked[0];if(manager)return manager;if(dir===".")return managers.findLast(isUsed)??managers[0]}}function addCommand(workDir,{packages,dev,path},setup){const has=file=>(0,external_node_fs_.existsSync)((0,external_node_path_.join)(workDir,file)),found=REGISTRIES.flatMap(registry=>{const inFolder=registry.manifests.map(name=>external_node_path_.posix.join(path,name)),manifest=registry.manifests.includes(external_node_path_.posix.basename(path))&&has(path)?path:inFolder.find(has);return manifest?[{registry,manifest}]:[]});if(found.length===0)return{refusal:`Found no manifest at \`${path}\` that install can add to. Set path to the folder that has one, or edit the manifest yourself and call install with no packages.`};const[chosen,...others]=found.filter(({registry})=>packages.every(name=>registry.name.test(name)&&!ARCHIVE.test(name)));if(!chosen)return{refusal:`Give each package as one word, like ${found.map(({registry})=>registry.example).join(" or ")}: no option, URL or path.`};if(others.length>0)return{refusal:`Set path to ${[chosen,...others].map(({manifest})=>manifest).join(" or ")}.`};const folder=external_node_path_.posix.dirname(chosen.manifest),{program,add}=managerOf(chosen.registry,has,folder,setup);if(!add){const steps=`Add ${packages.join(", ")} to ${chosen.manifest} yourself, then call install with no packages.`;return{refusal:`Nothing was installed: ${program} cannot record a dependency. ${steps}`}}return`cd ${(0,shell_word.r)(`./${folder}`)} && ${add(packages.map(shell_word.r).join(" "),dev,setup)}`}var path_kinds=__webpack_require__(78805);async function install(checkout,setups,options,additions){const recipe=await setups.recipe(await checkout.snapshot());if(!recipe)return{refusal:"No manifest names anything to install."};const script=additions?addCommand(checkout.workDir,additions,recipe.command):recipe.updateScript;if(typeof script!="string")return script;const before=new Set([...await checkout.newFiles(),...await checkout.changedFiles()]),result=await checkout.run(script,"install",options),isOutput=path=>!before.has(path)&&!(0,path_kinds.cH)(path);return checkout.leaveOut((await checkout.newFiles()).filter(isOutput)),await checkout.leaveOutUntilWritten((await checkout.index.modified()).filter(isOutput)),result}const NONE_IGNORED=1,FIELDS_PER_MATCH=4,MOVE="Make the change somewhere else.",stepsTo=path=>path.split("/").map((_,index,names)=>names.slice(0,index+1).join("/"));async function ignoredAmong({history,signal},workDir,paths){const args=["check-ignore","-z","--verbose","--no-index","--stdin"],input=paths.map(path=>`./${path}\0`).join(""),result=await history.repository.plainGit.attempt(args,{cwd:workDir,env:{GIT_WORK_TREE:workDir},input,signal});if(result.code!==0&&result.code!==NONE_IGNORED)throw new git_git.X(args,result);const fields=result.stdout.toString().split("\0"),causes=new Map;for(;fields.length>FIELDS_PER_MATCH;){const[source="",line,rule="",path=""]=fields.splice(0,FIELDS_PER_MATCH);if(rule.startsWith("!"))continue;const exception=`!/${external_node_path_.posix.relative(external_node_path_.posix.dirname(source),path).replace(/[\\*?[]/g,"\\$&")}`;causes.set(external_node_path_.posix.normalize(path),{reason:`the rule \`${rule}\` in ${source}, line ${line}, ignores it`,advice:`Move it, or if it belongs there, add the line \`${exception}\` at the end of ${source}.`})}return causes}async function leftOut(site,checkout,paths){const types=new Map((await site.history.repository.git.listTree(checkout.commit)).map(({path,type})=>[path,type])),untracked=paths.filter(path=>!types.has(path));if(untracked.length===0)return[];const ignored=await ignoredAmong(site,checkout.workDir,[...new Set(untracked.flatMap(stepsTo))]);function causeOf(steps){const submodule=steps.find(step=>types.get(step)==="commit");if(submodule)return{reason:`it is inside the submodule ${submodule}`,advice:MOVE};const byproduct=steps.find(step=>checkout.isByproduct(step));return byproduct?{reason:(0,path_kinds.ze)(byproduct)?`Harness never commits ${external_node_path_.posix.basename(byproduct)}`:`${byproduct} is output of setup or of a build`,advice:MOVE}:steps.map(step=>ignored.get(step)).find(Boolean)}return untracked.flatMap(path=>{const cause=causeOf(stepsTo(path));return cause?[{path,...cause}]:[]})}var workspace_project=__webpack_require__(30915),ecosystems_all=__webpack_require__(44684),infer=__webpack_require__(4938),shell_steps=__webpack_require__(72420),strict=__webpack_require__(39106);const UNLOCKED=[[/\b(npm|bun) ci\b/g,"$1 install"],[/\b(pnpm i(?:nstall)?\b[^&;|\n)]*?)( --frozen-lockfile|(?= *($|[&;|\n)])))/g,"$1 --no-frozen-lockfile"],[/ --(frozen-lockfile|immutable|locked|frozen)(?![\w-])/g,""],[/\bgo mod download\b/g,"go mod tidy && if [ -f vendor/modules.txt ]; then go mod vendor; fi"],[/\bpoetry (install|sync)\b/g,"poetry lock && $&"]];async function downloadsFor(project,scripts){const steps=scripts.flatMap(shell_steps.B_),lines=[];for(const ecosystem2 of ecosystems_all.S){const own=new Set;for(const{context,command}of steps){const download2=await ecosystem2.download?.((0,shell_steps.Z9)(command),project);download2&&own.add(`(
${[...context,download2].join(`
`)}
) || true`)}own.size===0||ecosystem2.afterBuildingCopy===void 0?lines.push(...own):lines.push(`(
${['copy=$(mktemp -d) && cp -a . "$copy" && cd "$copy" && GITHUB_WORKSPACE=$copy || exit',...own,ecosystem2.afterBuildingCopy,'rm -rf "$copy"'].join(`
`)}
) || true`)}return lines}function keyOf(project,script){const named2=new Set(script.split(/[\s;&|()<>'"=]+/).map(word=>external_node_path_.posix.normalize(word)));named2.has("make")&&named2.add("Makefile").add("makefile").add("GNUmakefile");const inputs=[...project.files].filter(([path])=>named2.has(path)||(0,path_kinds.Yh)(path));return(0,external_node_crypto_.createHash)("sha256").update(JSON.stringify([script,inputs])).digest("hex")}async function recipeOf(project,setup,ci,source){const before=(await Promise.all(ecosystems_all.S.map(async each=>await each.tools?.(project,{setup,ci})??[]))).flat().map(step=>`${step} || exit`),after=await downloadsFor(project,[setup,ci]);if(setup===""&&before.length+after.length===0)return null;const own=script2=>`(${(0,strict.B)(script2||":")}
)
status=$?; [ $status = 0 ] || exit $status`,unlocked=script2=>UNLOCKED.reduce((text,[locked,free])=>text.replace(locked,free),script2),script=[...before,own(setup),...after].join(`
`);return{command:setup||"what CI downloads",source,script,updateScript:[...before,own(unlocked(setup)),...after].join(`
`),key:keyOf(project,script)}}async function recipeMaker(base,config,given){const suggested=await(0,infer.WU)(base,config),{setup,ci,sources}=given??suggested,isBarred=sources.ci.kind==="model"&&sources.setup.kind!=="model"&&config.setup.secrets.length>0;return async project=>{if(config.setup.command==="")return null;const own=setup===suggested.setup&&sources.setup.kind==="manifest"?(await(0,infer.WU)(project,config)).setup:setup;return recipeOf(project,own??"",isBarred?"":ci??"",sources.setup)}}var dependency_cache=__webpack_require__(16558),template=__webpack_require__(70318);const MAX_IDLE_SETUPS=3;class Setups{site;git;baseCommit;base;recipeFor;log;recipes=new Map;setups=new Set;constructor(site,git,baseCommit,base,recipeFor,log){this.site=site,this.git=git,this.baseCommit=baseCommit,this.base=base,this.recipeFor=recipeFor,this.log=log}recipe(tree){const recipe=this.recipes.get(tree)??workspace_project.M.at(this.git,tree).then(this.recipeFor);return this.recipes.set(tree,recipe),recipe}async checkOut(commit){const base=await this.base?.template(),{tree}=await this.site.history.add(commit),recipe=await this.recipe(tree),ownSetup=recipe&&!await this.baseServes(recipe,tree)?await this.acquire(recipe,commit,tree):null;try{const outcome=ownSetup?await ownSetup.outcome:recipe&&base,checkout=await workspace_checkout.R.create(this.site,commit);return outcome?outcome instanceof template.B?(await outcome.copyTo(checkout),{checkout,failure:null}):(await base?.copyDependenciesTo(checkout),{checkout,failure:outcome}):{checkout,failure:null}}finally{ownSetup&&await this.release(ownSetup)}}async baseServes(recipe,tree){if(this.base?.recipe.key!==recipe.key)return!1;const{builtSource}=await this.base.template();return!builtSource||tree===(await this.site.history.add(this.baseCommit)).tree}async acquire(recipe,commit,tree){for(const setup2 of this.setups){if(setup2.key!==recipe.key)continue;const outcome=await setup2.outcome;if(!(!(setup2.tree===tree||outcome instanceof template.B&&!outcome.builtSource)||!this.setups.has(setup2)))return setup2.users+=1,setup2}const setup={key:recipe.key,tree,outcome:this.build(recipe,commit),users:1};return this.setups.add(setup),setup}async release(released){released.users-=1;const surplus=[...this.setups].filter(({users})=>users===0).slice(0,-MAX_IDLE_SETUPS);for(const setup of surplus)this.setups.delete(setup);for(const setup of surplus){const outcome=await setup.outcome;outcome instanceof template.B&&await outcome.checkout.dispose()}}async build(recipe,commit){const checkout=await workspace_checkout.R.create(this.site,commit),base=await this.base?.template();recipe.key===this.base?.recipe.key||this.site.config.setup.secrets.length>0?await base?.copyDependenciesTo(checkout):base&&await(0,dependency_cache.p)(base.checkout.homeDir,checkout.homeDir);const result=await(0,base_setup.xn)(checkout,recipe,this.site,this.log);if(result.exitCode===0)return template.B.of(checkout,this.site.sandbox.confined);await checkout.dispose();const heading=`Setup (\`${recipe.command}\`) ${(0,base_setup.qQ)(result)} on this commit, so the command did not run.`;return{...result,output:`${heading}
${result.output}`}}}var toolchains_pins=__webpack_require__(22087),semver=__webpack_require__(62088),host_paths=__webpack_require__(21231),host=__webpack_require__(64026),version_managers=__webpack_require__(32903),versions=__webpack_require__(11610);const PLACES={node:["$RUNNER_TOOL_CACHE/node/*/$ARCH","$HOME/.nvm/versions/node/*","$NODENV_ROOT/versions/*"],python:["$RUNNER_TOOL_CACHE/Python/*/$ARCH","$PYENV_ROOT/versions/*"],go:["$RUNNER_TOOL_CACHE/go/*/$ARCH","$HOME/sdk/*"],rust:["$RUSTUP_HOME/toolchains/*"],java:["$RUNNER_TOOL_CACHE/*/*/$ARCH","/usr/lib/jvm/*","$HOME/.sdkman/candidates/java/*"],bun:[],gradle:["$HOME/.sdkman/candidates/gradle/*"],maven:["$HOME/.sdkman/candidates/maven/*"]},CONDA_PACKAGES={node:"nodejs",python:"python",java:"openjdk",gradle:"gradle",maven:"maven"},HOME_VARIABLES={go:"GOROOT",java:"JAVA_HOME"};function heldToolchains(pin,host2){const{tool}=pin,roots=Object.fromEntries((0,version_managers.F)(host2).map(({variable,root})=>[variable,root])),variables={...host2.env,...roots,HOME:host2.home,ARCH:process.arch},managed=["$ASDF_DATA_DIR","$MISE_DATA_DIR"].flatMap(root=>["","js","lang"].map(ending=>`${root}/installs/${tool}${ending}/*`)),folders2=[...PLACES[tool],...tool==="rust"?[]:managed].flatMap(place=>expand(place,variables)).filter(folder=>(0,external_node_fs_.existsSync)((0,external_node_path_.join)(folder,"bin"))&&host2.mayShow(folder));if(tool==="rust")return folders2.map(folder=>({variables:{RUSTUP_TOOLCHAIN:(0,external_node_path_.basename)(folder)}}));const range=(0,versions.be)(pin);return folders2.flatMap(folder=>{const release=/^JAVA_VERSION="(.*)"/m.exec((0,host_paths.b6)((0,external_node_path_.join)(folder,"release")))?.[1],name=(0,external_node_path_.basename)(folder.replace(new RegExp(`/${process.arch}$`),"")),version=(0,versions.E4)(tool,tool==="java"?release??"":name);return version&&range!==null&&semver.satisfies(version,range)?[{folder,version}]:[]}).toSorted(({version:a},{version:b})=>(0,versions.cA)(tool,a)===(0,versions.cA)(tool,b)?b.compare(a):a.compare(b)).map(({folder})=>(0,host_paths.Ye)(folder)??folder).map(root=>({root,...toolchainAt(tool,root)}))}function expand(place,variables){let paths=["/"];for(const part of place.split("/")){const name=part.startsWith("$")?variables[part.slice(1)]:part;if(name===void 0)return[];paths=paths.flatMap(path=>name==="*"?(0,host_paths.Mc)(path).map(entry=>(0,external_node_path_.join)(path,entry.name)):[(0,external_node_path_.join)(path,name)])}return paths}function toolchainAt(tool,root){const home=HOME_VARIABLES[tool];return{programFolder:(0,external_node_path_.join)(root,"bin"),variables:home?{[home]:root}:{}}}function installerOf(pin,prefix){const{tool}=pin,range=(0,versions.be)(pin),least=range===null?null:semver.minVersion(range),installer=(lines2,toolchain=toolchainAt(tool,(0,external_node_path_.join)(prefix,"root")))=>({script:["set -e",`prefix=${(0,shell_word.r)(prefix)}`,...lines2].join(`
`),toolchain});if(tool==="rust"){const channel=versions.y6.test(pin.version)||/^\d+(\.\d+)+$/.test(pin.version)?pin.version:"stable";if(range===null&&channel==="stable")return null;const parts=["clippy","rustfmt",...pin.components??[]].map(name=>(0,shell_word.r)(name.startsWith("rust-std-")?name.replace("rust-std-","--target="):`--component=${name}`)),lines2=[`RUSTUP_HOME=$prefix rustup toolchain install ${channel} --profile minimal --no-self-update ${parts.join(" ")}`,'ln -s "$RUSTUP_HOME"/toolchains/* "$prefix/toolchains" || :'];return installer(lines2,{variables:{RUSTUP_HOME:prefix,RUSTUP_TOOLCHAIN:channel}})}if(range===null||least===null)return null;if(tool==="go"){const download2=`root=$(GOROOT= GOTOOLCHAIN=go${least.version} GOMODCACHE=$prefix go env GOROOT)`;return installer([download2,'ln -s "$root" "$prefix/root"'])}if(tool==="bun"){const install2=`npm install --global --prefix "$prefix/root" --fetch-retries 0 ${(0,shell_word.r)(`bun@${range}`)}`;return installer([install2])}const line=(0,versions.cA)(tool,least),specs=semver.valid(range)?[`==${least.version}`]:[];specs.length===0&&least.major>0&&specs.push(`>=${least.version},${line}.*`),semver.satisfies("999.0.0",range)&&specs.push(`>=${least.version}`);const create=`"$conda" create --yes --prefix "$prefix/root" --override-channels -c conda-forge ${tool==="gradle"||tool==="maven"?"--no-deps ":""}`,lines=['conda=$(command -v micromamba || command -v mamba || command -v conda) || { echo "No conda is on PATH."; exit 1; }',"export CONDA_PKGS_DIRS=$HOME/pkgs CONDA_REMOTE_MAX_RETRIES=1 MAMBA_REMOTE_MAX_RETRIES=1",specs.map(spec=>create+(0,shell_word.r)(CONDA_PACKAGES[tool]+spec)).join(" || ")];if(tool!=="java")return installer(lines);const adoptJdk=['home=$prefix/root; [ ! -d "$home/lib/jvm/bin" ] || home=$home/lib/jvm; ln -s "$home" "$prefix/jdk"','find "$home" -name cacerts -exec cp --remove-destination /etc/ssl/certs/java/cacerts {} \\; || :'];return installer([...lines,...adoptJdk],toolchainAt(tool,(0,external_node_path_.join)(prefix,"jdk")))}const CONFINED_DIR="/toolchains",PROBE_TIMEOUT_MS=6e4;async function withToolchains(sandbox,pins,place){if(pins.length===0)return{sandbox,notices:[]};const search=new Search(sandbox,place),notices=[];await Promise.all([search.scratch,search.installs.source].map(folder=>(0,promises_.mkdir)(folder,{recursive:!0})));try{for(const tool of Object.keys(versions._v)){const own=pins.filter(pin2=>pin2.tool===tool),first=own.find(({version})=>version!=="")??own[0];if(first===void 0)continue;const pin=narrowed(first,own),{toolchain,answer}=await search.find(pin);search.chosen.push({variables:overrides(tool,own,answer,search.host)},toolchain),(0,versions.lA)(pin,answer)||notices.push(noticeOf([first,...own].find(each=>!(0,versions.lA)(each,answer))??pin,answer))}}finally{await(0,folders.TF)(search.scratch)}return{sandbox:search.sandboxWith(),notices}}class Search{sandbox;place;host;scratch;installs;chosen=[];constructor(sandbox,place){this.sandbox=sandbox,this.place=place,this.host=new host.x(place.env,[]),this.scratch=(0,external_node_path_.join)(place.dir,"scratch");const source=(0,external_node_path_.join)(place.dir,"installs");this.installs={source,target:sandbox.confined?CONFINED_DIR:source}}async find(wanted){const machine=await this.probe(wanted.tool,{});if((0,versions.lA)(wanted,machine.answer))return machine;for(const pin of choicesFor(wanted)){if((0,versions.lA)(pin,machine.answer))return machine;for(const toolchain of heldToolchains(pin,this.host)){const held=await this.probe(pin.tool,toolchain);if((0,versions.lA)(pin,held.answer))return held}const installed=await this.install(pin);if(installed&&(0,versions.lA)(pin,installed.answer))return installed}return machine}sandboxWith(...more){const{sandbox}=this,toolchains=[...this.chosen,...more],variables=Object.fromEntries(toolchains.flatMap(each=>Object.entries(each.variables??{}))),programFolders=toolchains.flatMap(({programFolder})=>programFolder??[]),held=toolchains.flatMap(({root})=>root?[{source:root,target:root,isInstallation:!0}]:[]),equip=jail=>({...jail,programFolders,env:{...variables,...jail.env},mounts:[this.installs,...held,...jail.mounts??[]]});return{confined:sandbox.confined,paths:jail=>sandbox.paths(jail),run:(jail,command,options)=>sandbox.run(equip(jail),command,options)}}async probe(tool,toolchain){const jail={workDir:this.scratch,homeDir:this.scratch},options={timeoutMs:PROBE_TIMEOUT_MS,signal:this.place.signal,title:`looking for ${tool}`},result=await this.sandboxWith(toolchain).run(jail,`exec 2>/dev/null; ${versions._v[tool]}`,options);return{toolchain,answer:result.exitCode===0?result.output:""}}async install(pin){const{log,signal,timeoutMs}=this.place,name=`${pin.tool}-${pin.version}-${pin.components?.length??0}`.replaceAll(/[^\w.-]/g,"_").slice(0,60),own={source:(0,external_node_path_.join)(this.installs.source,name),target:(0,external_node_path_.join)(this.installs.target,name),writable:!0},installer=installerOf(pin,own.target);if(installer===null)return null;log.info(`Installing ${named(pin)}`),await(0,promises_.mkdir)(own.source,{recursive:!0});const jail={workDir:this.scratch,homeDir:this.scratch,network:!0,mounts:[own]},result=await this.sandboxWith().run(jail,installer.script,{timeoutMs,signal});return result.exitCode===0?this.probe(pin.tool,installer.toolchain):(log.detail(`Could not install ${named(pin)}`,result.timedOut?"It ran past `setup.timeout_ms`.":result.output),null)}}function narrowed(first,all){const pin={...first,components:[...new Set(all.flatMap(({components=[]})=>components))]},range=(0,versions.be)(first),least=range===null?null:semver.minVersion(range),bound=all.map(versions.be).find(other=>other?.startsWith(">=")&&least&&semver.ltr(least,other)),both=`${range} ${bound}`;return!bound||pin.tool==="rust"||pin.tool==="java"||both.includes("||")?pin:semver.minVersion(both)?{...pin,version:both}:pin.tool==="go"?{...pin,version:bound}:pin}function choicesFor(pin){if(pin.tool==="rust")return pin.components?.length?[pin,{...pin,components:[]}]:[pin];const range=(0,versions.be)(pin)??"*",least=semver.minVersion(range);if(!least?.major)return[pin];const line={...pin,version:(0,versions.cA)(pin.tool,least)};return pin.tool==="java"&&range.startsWith(">")?[line,pin]:semver.subset(range,line.version)&&!semver.subset(line.version,range)?[pin,line]:[pin]}function overrides(tool,pins,answer,host2){const variables={};for(const{variable,root}of(0,version_managers.F)(host2)){const shim={PYENV_ROOT:"python",NODENV_ROOT:"node"}[variable],global=(0,host_paths.b6)((0,external_node_path_.join)(root,"version")).trim().split(/\s+/).join(":");shim===tool&&(variables[variable.replace("ROOT","VERSION")]=global||"system")}const asdf=new RegExp(`^(${tool}(?:js|lang)?) +(\\S+)`,"m").exec((0,host_paths.b6)((0,external_node_path_.join)(host2.home,".tool-versions")));asdf?.[1]&&asdf[2]&&(variables[`ASDF_${asdf[1].toUpperCase()}_VERSION`]=asdf[2]);const version=(0,versions.E4)(tool,answer),unmet=pins.filter(pin=>!(0,versions.lA)(pin,answer)),sysroot=answer.split(`
`)[1]??"";tool==="rust"&&sysroot.includes("/toolchains/")&&(variables.RUSTUP_TOOLCHAIN=(0,external_node_path_.basename)(sysroot)),tool==="python"&&version&&unmet.length>0&&!unmet.some(({from})=>from.endsWith("pyproject.toml"))&&(variables.UV_PYTHON=(0,versions.cA)(tool,version));const unset=Object.fromEntries(Object.entries(variables).filter(([name])=>!host2.env[name]));return tool==="go"&&unmet.length>0?{...unset,GOTOOLCHAIN:"local"}:unset}function named({tool,version,components=[]}){return[tool,version,components.length>0&&`with ${components.join(", ")}`].filter(Boolean).join(" ")}function noticeOf(pin,answer){const version=(0,versions.E4)(pin.tool,answer),outcome=version?`Commands run with ${pin.tool} ${version.version}.`:"Commands run without it.";return`${pin.from} asks for ${named(pin)}, which is not on this machine and could not be installed. ${outcome}`}const CLEANING_UP="removing temporary files";class Workspaces{options;closing=new AbortController;signal;underWay=new Set;byPins=new Map;bySetup=new Map;opened;withServices;prepared;commands=null;isUntouched=!0;constructor(options){this.options=options,this.signal=AbortSignal.any([options.signal,this.closing.signal])}use(commands){return commands!==this.commands&&(this.prepared=void 0),this.commands=commands,this}async setUp(){await this.whenPrepared(async({base})=>base?.template())}reading(commit){return this.perform(async site=>this.worktree(await workspace_checkout.R.create(site,commit),"read",null))}working(commit){return this.whenPrepared(async({site,setups})=>{const{checkout}=await setups.checkOut(commit),timeoutMs=site.config.setup.timeout_ms,installHere=(signal,additions)=>this.perform(()=>install(checkout,setups,{timeoutMs,signal},additions),signal),{tree}=await site.history.add(commit);return this.worktree(checkout,"write",await setups.recipe(tree)&&installHere)})}check(commit,commands,options){return this.whenPrepared(async({site,setups})=>(0,checks.JT)(setups,await this.subjectOf(site,commit),commands,options),options.signal)}inCheckout(commit,leftovers,use){return this.whenPrepared(async({site,setups})=>(0,checks.qp)(setups,await this.subjectOf(site,commit),leftovers,use))}warm(){return this.whenPrepared(async({base})=>base?base.warm():"nothing")}async dispose(){for(this.closing.abort(new Error("The workspace was closed."));this.underWay.size>0;)await(0,waits.fm)(CLEANING_UP,Promise.allSettled(this.underWay));await(0,waits.fm)(CLEANING_UP,(0,folders.TF)(await(0,promises_.realpath)(this.options.root).catch(()=>this.options.root)))}worktree(checkout,access,install2){return{dir:checkout.workDir,commandDir:checkout.commandDir,sandboxed:this.options.sandbox.confined,notes:checkout.notes,submoduleEdits:()=>this.track(checkout.submoduleEdits()),install:install2,leftOut:paths=>this.perform(site=>leftOut(site,checkout,paths)),run:(command,options)=>this.perform(()=>(this.isUntouched=!1,checkout.run(command,access,options))),snapshot:()=>this.track(checkout.snapshot()),dispose:()=>this.track(checkout.dispose())}}async subjectOf({history},commit){const addedFiles=(await(0,commits.iv)(this.options.git,this.options.baseCommit,commit)).filter(({kind})=>kind==="added").map(({path})=>path);return{commit,tree:(await history.add(commit)).tree,addedFiles}}whenPrepared(action,own){return this.perform(async site=>(this.signal.throwIfAborted(),action(await untilAborted(this.prepared??=this.prepareFor(site,this.commands),this.signal))),own)}async perform(action,own){this.signal.throwIfAborted(),own?.throwIfAborted();const work=this.track((this.opened??=this.open()).then(action));try{return await(own?untilAborted(work,own):work)}catch(error){throw this.signal.throwIfAborted(),error}}track(work){const tracked=work.finally(()=>this.underWay.delete(tracked));return this.underWay.add(tracked),tracked}async open(){const{git,sandbox,config,baseCommit,log}=this.options,root=await(0,promises_.realpath)(this.options.root),history=await History.create(git,baseCommit,(0,external_node_path_.join)(root,"history.git"),{config,log,signal:this.signal});await history.add(baseCommit);const discard=async dir=>{const gone=(0,external_node_path_.join)(root,`discarded-${(0,external_node_crypto_.randomUUID)()}`);await(0,promises_.rename)(dir,gone).catch(()=>(0,folders.TF)(dir)),this.track((0,folders.TF)(gone)).catch(()=>{})};return{root,history,sandbox,config,signal:this.signal,spares:[],discard}}async sandboxFor({root},project,commands){const{config,log,env=process.env,prepare,onNotice=notice=>log.warn(notice)}=this.options,sandbox=await(this.withServices??=prepare?.())??this.options.sandbox;if(config.prepare.command.includes("HARNESS_PATH"))return sandbox;const isUsed=({tool})=>tool!=="gradle"||(0,ecosystem.r)(`${commands?.setup} ${commands?.ci}`,tool),pins=[...commands?.toolchains??[],...await(0,toolchains_pins.l8)(project)].filter(isUsed),key=JSON.stringify(pins),place={dir:(0,external_node_path_.join)(root,`toolchains-${this.byPins.size}`),env,log,signal:this.signal,timeoutMs:config.setup.timeout_ms},equip=async()=>{const found=await withToolchains(sandbox,pins,place);return found.notices.forEach(notice=>onNotice(notice)),found.sandbox};return this.byPins.has(key)||this.byPins.set(key,this.track(equip())),this.byPins.get(key)}async prepareFor(site,commands){const{git,config,baseCommit,cache,log,setupSecrets=()=>({})}=this.options,project=await workspace_project.M.at(git,baseCommit);site.sandbox=await this.sandboxFor(site,project,commands);const recipeFor=await recipeMaker(project,config,commands),recipe=await recipeFor(project),key=recipe?.key??"",known=this.bySetup.get(key);if(known)return known;const secrets=commands?.sources.setup.kind==="model"?()=>({}):setupSecrets,ownCache=commands&&(0,check_commands.h7)(commands)?null:cache,base=recipe&&new base_setup.rn(site,baseCommit,recipe,ownCache,log,secrets,()=>this.isUntouched),prepared={site,base,setups:new Setups(site,git,baseCommit,base,recipeFor,log)};return this.bySetup.set(key,prepared),prepared}}function untilAborted(work,signal){return new Promise((resolve,reject)=>{const abort=()=>reject(signal.reason);signal.addEventListener("abort",abort,{once:!0}),work.then(resolve,reject).finally(()=>signal.removeEventListener("abort",abort))})}})};
