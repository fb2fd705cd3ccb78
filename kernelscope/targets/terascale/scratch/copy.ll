; A template: copy a block in pieces, from its end if the destination may overlap the source from above.
define void @$name(ptr addrspace($to) %to, ptr addrspace($from) %from, i32 %length) alwaysinline {
entry:
  %to.address = ptrtoint ptr addrspace($to) %to to i32
  %from.address = ptrtoint ptr addrspace($from) %from to i32
  %above = icmp ugt i32 %to.address, %from.address
  %backwards = and i1 %above, $overlap
  %last = sub i32 %length, $step
  %empty = icmp eq i32 %length, 0
  br i1 %empty, label %done, label %loop
loop:
  %copied = phi i32 [ 0, %entry ], [ %next, %loop ]
  %mirrored = sub i32 %last, %copied
  %at = select i1 %backwards, i32 %mirrored, i32 %copied
  %source = getelementptr i8, ptr addrspace($from) %from, i32 %at
  %destination = getelementptr i8, ptr addrspace($to) %to, i32 %at
  %value = load $piece, ptr addrspace($from) %source, align $align
  store $piece %value, ptr addrspace($to) %destination, align $align
  %next = add nuw i32 %copied, $step
  %more = icmp ult i32 %next, %length
  br i1 %more, label %loop, label %done
done:
  ret void
}
